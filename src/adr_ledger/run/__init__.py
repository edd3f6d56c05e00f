"""Opens a project, runs its checks and decides the verdicts."""
