"""The terminal that standard output goes to."""

import os
import sys


def terminal_width() -> int:
    """Return the terminal's columns, or 0 for a file or a pipe, where lines are left whole."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns
    except (OSError, ValueError, AttributeError):
        return 0
