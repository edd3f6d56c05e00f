"""Writing files so that a crash leaves the old content or the new, never a part."""

import os
from contextlib import suppress

from adr_ledger.model.errors import AdrError


def write_atomically(path: str, data: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Create or replace a file. One that exists keeps its permissions."""
    draft = write_draft(path, data, mode, durable)
    try:
        put_in_place(draft, path)
    finally:
        discard(draft)


def put_in_place(draft: str, path: str) -> None:
    with suppress(FileNotFoundError):
        os.chmod(draft, os.stat(path).st_mode & 0o777)
    os.replace(draft, path)


def write_new(path: str, data: bytes, *, mode: int = 0o666) -> bool:
    """Create a file unless it exists, even when several processes try at once."""
    draft = write_draft(path, data, mode, durable=True)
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
    """The full path of a project file, refusing one that a link or `..` leads out of the root."""
    full, top = os.path.join(root, path), os.path.realpath(root)
    if not os.path.join(os.path.realpath(full), "").startswith(os.path.join(top, "")):
        raise AdrError(f"{path} leads out of the project; links out of it are never followed")
    return full


def write_draft(path: str, data: bytes, mode: int = 0o666, durable: bool = True) -> str:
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
    with suppress(OSError):
        os.unlink(draft)
