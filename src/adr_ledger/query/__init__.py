"""How a project stands: coverage, SQL, earlier runs, the backlog and the watcher."""
