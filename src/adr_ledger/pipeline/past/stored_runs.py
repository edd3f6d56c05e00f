"""Witness files as history. What is read here is intact, but only `adr verify` says whom to believe."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import WITNESSES_FOLDER
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.system.files import inside
from adr_ledger.witness import store
from adr_ledger.witness.reading import read_signed, read_unchecked
from adr_ledger.witness.strict import Refusal, Untrusted


class WitnessSource(NamedTuple):
    """A witness in a file or on the archive branch, not yet read."""

    name: str
    read: Callable[[], bytes]


def sources_of(files: Iterable[str]) -> list[WitnessSource]:
    return [WitnessSource(path, partial(store.read, path)) for path in files]


def project_files(root: str) -> list[str]:
    """The project's own witness files, the last written first."""
    return store.stored(inside(root, WITNESSES_FOLDER))


def files_in(places: Iterable[str]) -> list[str]:
    """The files that are named, and the witness files at any depth in the folders that are."""
    return list(dict.fromkeys(file for place in places for file in store.files_at(place)))


def read_run(path: str, keys: Sequence[TrustedKey] = ()) -> StoredRun:
    """Its signatures are checked if its signer is among `keys`. Raises AdrError if it is not intact."""
    return intact_run(store.read(path), path, keys)


def intact_run(data: bytes, path: str, keys: Sequence[TrustedKey] = ()) -> StoredRun:
    try:
        with suppress(Untrusted):
            if keys:
                return read_signed(data, path, keys)
        return read_unchecked(data, path)
    except Refusal as refusal:
        raise AdrError(f"{path} is not an intact witness: {refusal}") from None


def each_run(
    files: Iterable[str], *, left_out: Callable[[str], object] = lambda why: None
) -> Iterator[StoredRun]:
    """The intact runs, read one at a time, each once. `left_out` is told of every other file."""
    seen = set()
    for path in files:
        try:
            run = read_run(path)
        except AdrError as error:
            left_out(str(error))
        except OSError as error:
            left_out(f"{path} cannot be read: {error.strerror}")
        else:
            if run.id is None:
                left_out(f"{path} has no run record")
            elif run.id not in seen:
                seen.add(run.id)
                yield run
