"""The files under check. A Tree gives paths and bytes and nothing else."""
