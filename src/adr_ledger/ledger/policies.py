"""The copies of policies in `.adr/extends`: their format, and whether each is what it should be.

A copy holds the policy's files under their own paths, its settings, and a lock. The digest is of the files'
text, so that a checkout with other line ends has the same one.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from adr_ledger.formats.digests import address, hex_digest, manifest
from adr_ledger.formats.text import abridged
from adr_ledger.model.errors import Problem, did_you_mean
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.model.ledger import CONFIG_PATHS, YAML_ENDINGS, Config
from adr_ledger.model.policy import (
    EXTENDS_FOLDER,
    LOCK_NAME,
    SETTINGS_NAME,
    Pin,
    PolicyOrigin,
    folder_of,
    policy_of,
)
from adr_ledger.repo.tree import Tree

NamedScopes = dict[str, dict[str, list[str]]]

_RESTORE = "`adr update` restores it. A waiver goes in an `adjusts` entry among this project's constraints"


class Settings(NamedTuple):
    """What a policy's rules take from its config."""

    decisions: Sequence[str]
    constraints: Sequence[str]
    max_waiver_days: int
    scopes: NamedScopes
    extends: Sequence[PolicyOrigin]
    uncopied: Mapping[str, list[str]] = {}  # by constraint, the policy's files that its commands name

    def as_text(self) -> str:
        return _json_text(self._asdict() | {"extends": [source._asdict() for source in self.extends]})


class Copy(NamedTuple):
    """One policy as a project holds it."""

    source: PolicyOrigin
    pin: Pin
    settings: Settings
    files: Mapping[str, str]  # the text by the path in the policy, with the settings and without the lock
    locked: Mapping[str, str]  # the digest that the lock gives for each of those paths

    @property
    def name(self) -> str:
        return self.source.name

    def entry_files(self, folders: Sequence[str]) -> dict[str, str]:
        """Return the text of the YAML files in these folders of the policy, by path in the project."""
        return {
            f"{folder_of(self.name)}/{path}": text
            for path, text in self.files.items()
            if path.lower().endswith(YAML_ENDINGS) and any(is_under(path, folder) for folder in folders)
        }

    def stored_files(self) -> dict[str, bytes]:
        """Return the content of every file of the copy, by its path in the project."""
        lock = _json_text(self.source._asdict() | self.pin._asdict() | {"files": self.locked})
        files = {**self.files, LOCK_NAME: lock}
        return {f"{folder_of(self.name)}/{path}": text.encode() for path, text in files.items()}


def new_copy(
    source: PolicyOrigin, settings: Settings, files: Mapping[str, str], commit: str | None, date: str | None
) -> Copy:
    """Return the copy of a policy that has these settings and files."""
    files = dict(sorted({**files, SETTINGS_NAME: settings.as_text()}.items()))
    digests = _digests(files)
    pin = Pin(source.name, address(manifest(digests)), source.rev, commit, date)
    return Copy(source, pin, settings, files, digests)


def read_copies(tree: Tree, problems: list[Problem]) -> dict[str, Copy]:
    """Return the copies in a tree by name, edited or not. Each one that cannot be read adds a problem."""
    stored = tree.stored_under(EXTENDS_FOLDER)
    copies = {}
    for name in dict.fromkeys(filter(None, map(policy_of, stored))):
        folder = folder_of(name) + "/"
        if folder + LOCK_NAME not in stored:
            continue
        paths = {nfc(path.removeprefix(folder)): path for path in stored if path.startswith(folder)}
        try:
            copies[name] = _read_copy(tree, name, paths)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            message = f"the copy of `{name}` is damaged; `adr update` restores it"
            problems.append(Problem(folder + LOCK_NAME, None, message))
    return copies


def copy_problems(config: Config, copies: Mapping[str, Copy]) -> Iterator[Problem]:
    """Yield each way in which the copies differ from their digests, or from what the config asks for."""
    wanted = dict(_extended(config.extends, copies))
    for name, source in wanted.items():
        if name not in copies:
            message = f"extends: there is no copy of `{name}`; run `adr update`, and commit {EXTENDS_FOLDER}"
            yield Problem(CONFIG_PATHS[0], None, message)
        elif copies[name].source != source:
            message = f"extends: `{name}` is to come from {source}, but its copy is of {copies[name].source}"
            yield Problem(CONFIG_PATHS[0], None, f"{message}; run `adr update`")
    for name, copy in copies.items():
        lock = f"{folder_of(name)}/{LOCK_NAME}"
        digests = _digests(copy.files)
        if name not in wanted:
            message = f"the config does not extend `{name}`; put it back under `extends`"
            yield Problem(lock, None, f"{message}, or drop the policy with `adr update`")
        elif edited := sorted({path for path, _ in digests.items() ^ copy.locked.items()}):
            message = f"the copy of `{name}` differs from its digest in {abridged(edited, 3)}; {_RESTORE}"
            yield Problem(f"{folder_of(name)}/{edited[0]}", None, message)
        elif address(manifest(digests)) != copy.pin.digest:
            yield Problem(lock, None, f"its digest is not that of the copy of `{name}`; {_RESTORE}")
    for key in config.scopes:
        name, _, scope = key.partition("/")
        if scope and name in copies and scope not in (known := copies[name].settings.scopes):
            message = f"scopes: `{name}` has no scope called `{scope}`{did_you_mean(scope, known)}"
            yield Problem(CONFIG_PATHS[0], None, message)


def scopes_for(name: str, config: Config, copies: Mapping[str, Copy]) -> NamedScopes:
    """Return what a policy's named scopes stand for: its own values, overridden by those who extend it."""
    # Those that extend more come later, so that the outermost has the last word.
    reach = {other: dict(_extended(copy.settings.extends, copies)) for other, copy in copies.items()}
    outer = sorted((other for other in copies if name in reach[other]), key=lambda other: len(reach[other]))
    scopes = dict(copies[name].settings.scopes)
    for values in (*(copies[other].settings.scopes for other in outer), config.scopes):
        scopes |= values
        scopes |= {key.partition("/")[2]: values[key] for key in values if key.startswith(name + "/")}
    return scopes


def _extended(
    sources: Sequence[PolicyOrigin], copies: Mapping[str, Copy]
) -> Iterator[tuple[str, PolicyOrigin]]:
    """Yield these policies and all that they extend, nearest first. Each name comes once."""
    pending, seen = list(sources), set()
    for source in pending:
        if source.name not in seen:
            seen.add(source.name)
            yield source.name, source
            if source.name in copies:
                pending += copies[source.name].settings.extends


def _read_copy(tree: Tree, name: str, paths: Mapping[str, str]) -> Copy:
    """Read one copy. `paths` has the tree's spelling of each file's path in the policy."""
    lock = json.loads(tree.text_or_none(paths[LOCK_NAME]) or "")
    locked = {path: str(digest) for path, digest in lock["files"].items()}
    # What an editor or a file manager leaves in the folder does no harm, but a YAML file would be a rule.
    chosen = [path for path in paths if path in locked or path.lower().endswith(YAML_ENDINGS)]
    files = {path: text for path in chosen if (text := tree.text_or_none(paths[path])) is not None}
    source = PolicyOrigin(name, *(_text_or_none(lock[key]) for key in PolicyOrigin._fields[1:]))
    pin = Pin(name, str(lock["digest"]), *(_text_or_none(lock[key]) for key in Pin._fields[2:]))
    return Copy(source, pin, _parse_settings(files[SETTINGS_NAME]), files, locked)


def _parse_settings(text: str) -> Settings:
    stated = json.loads(text)
    return Settings(
        decisions=list(map(str, stated["decisions"])),
        constraints=list(map(str, stated["constraints"])),
        max_waiver_days=int(stated["max_waiver_days"]),
        scopes={
            name: {key: list(map(str, scope[key])) for key in ("include", "exclude")}
            for name, scope in stated["scopes"].items()
        },
        extends=[PolicyOrigin(str(each.pop("name")), **each) for each in stated["extends"]],
        uncopied={name: list(map(str, paths)) for name, paths in stated.get("uncopied", {}).items()},
    )


def _text_or_none(value: object) -> str | None:
    return None if value is None else str(value)


def _digests(files: Mapping[str, str]) -> dict[str, str]:
    return {path: hex_digest(text.encode()) for path, text in files.items()}


def _json_text(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
