"""Writing files so that a crash leaves the old content or the new, never a part."""

import os
from contextlib import suppress

from adr_ledger.model.errors import AdrError
from adr_ledger.repo.folders import path_below


def write_atomically(path: str, data: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Create or replace a file. One that exists keeps its permissions."""
    draft = write_draft(path, data, mode, durable)
    try:
        put_in_place(draft, path)
    finally:
        discard(draft)


def put_in_place(draft: str, path: str) -> None:
    """Rename a draft to its path, with the permissions of any file that it replaces."""
    with suppress(FileNotFoundError):
        os.chmod(draft, os.stat(path).st_mode & 0o777)
    os.replace(draft, path)


def write_new(path: str, data: bytes, *, mode: int = 0o666) -> bool:
    """Create a file unless it exists, and return whether it did. Of several processes, only one will."""
    draft = write_draft(path, data, mode)
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError:  # FAT and some shared folders have no hard links
        if os.path.lexists(path):
            return False
        os.rename(draft, path)
    finally:
        discard(draft)
    return True


def inside(root: str, path: str) -> str:
    """Return the full path of a project file, refusing one that a link or `..` leads out of the root."""
    full = os.path.join(root, path)
    if path_below(os.path.realpath(root), os.path.realpath(full)) is None:
        raise AdrError(f"{path} leads out of the project; links out of it are never followed")
    return full


def write_draft(path: str, data: bytes, mode: int = 0o666, durable: bool = True) -> str:
    """Write the data to a temporary file beside the path, and return that file's path."""
    folder, name = os.path.split(os.path.abspath(path))
    draft = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        os.makedirs(folder, exist_ok=True)
        with open(draft, "xb", opener=lambda file, flags: os.open(file, flags, mode)) as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
    except BaseException as error:
        discard(draft)
        if isinstance(error, OSError):
            error.filename = path  # the user knows nothing of the draft
        raise
    return draft


def discard(draft: str) -> None:
    """Delete a draft, if it is still there."""
    with suppress(OSError):
        os.unlink(draft)
