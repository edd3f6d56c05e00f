"""Witness files as history. What is read here is intact, but only `adr verify` says whom to believe."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from adr_ledger.model.errors import AdrError
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.witness import store
from adr_ledger.witness.reading import read_signed, read_unchecked
from adr_ledger.witness.strict import Refusal, Untrusted


class WitnessSource(NamedTuple):
    """A witness in a file or on the archive branch, not yet read."""

    name: str
    read: Callable[[], bytes]


def sources_of(files: Iterable[str]) -> list[WitnessSource]:
    return [WitnessSource(path, partial(store.read, path)) for path in files]


def files_in(places: Iterable[str]) -> list[str]:
    """Return the files that are named, and the witness files at any depth in the folders that are."""
    return list(dict.fromkeys(file for place in places for file in store.files_at(place)))


def read_run(path: str, keys: Sequence[TrustedKey] = ()) -> StoredRun:
    """Read a run, checking its signatures if its signer is among `keys`. Raises AdrError if not intact."""
    return intact_run(store.read(path), path, keys)


def intact_run(data: bytes, path: str, keys: Sequence[TrustedKey] = ()) -> StoredRun:
    """Return the run in a file's bytes, as `read_run` does."""
    try:
        if keys:
            with suppress(Untrusted):
                return read_signed(data, path, keys)
        return read_unchecked(data, path)
    except Refusal as refusal:
        raise AdrError(f"{path} is not an intact witness: {refusal}") from None


def read_whole_run(path: str) -> StoredRun:
    """Read an intact run that has its run record. Raises AdrError for any other file."""
    try:
        run = read_run(path)
    except OSError as error:
        raise AdrError(f"{path} cannot be read: {error.strerror}") from None
    if run.id is None:
        raise AdrError(f"{path} has no run record")
    return run
