"""How a project stands now: coverage, SQL, the backlog and the watcher. No witness is written."""
