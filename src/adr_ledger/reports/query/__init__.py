"""What `adr coverage`, `adr query`, `adr backlog` and `adr watch` print."""
