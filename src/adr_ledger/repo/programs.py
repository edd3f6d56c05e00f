"""Finding the file of a program that we start, so that no file in the project can stand in for it."""

import errno
import os
import sys


def installed_program(name: str) -> str:
    """Return a program's full path, from the absolute folders on PATH alone. Raises FileNotFoundError."""
    if sys.platform == "win32":
        return windows_program(name, "")
    for folder in _absolute_path_folders():
        path = os.path.join(folder, name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise FileNotFoundError(errno.ENOENT, f"`{name}` was not found")


def windows_program(name: str, folder: str) -> str:
    """Return the file that a program's name stands for on Windows. Raises OSError if there is none.

    Windows itself would miss a shim such as `npx.cmd`, and would look in the current folder before PATH.
    """
    endings = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    names = [name] if os.path.splitext(name)[1].lower() in endings else [name + each for each in endings]
    places = [folder] if os.path.dirname(name) else _absolute_path_folders()
    for path in (os.path.join(place, each) for place in places for each in names):
        if os.path.isfile(path):
            return os.path.normpath(path)
    raise FileNotFoundError(errno.ENOENT, f"`{name}` was not found")


def _absolute_path_folders() -> list[str]:
    return [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
