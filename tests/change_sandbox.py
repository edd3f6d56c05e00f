"""A project with a base and a change on top of it."""

from datetime import UTC, datetime, timedelta

from sandbox import NO_TODO

FILES = {"src/a.py": "first = 1\nsecond = 2\n", "src/b.py": "third = 3\nfourth = 4\n"}
BROKEN = {"src/a.py": FILES["src/a.py"] + "# TODO\n"}
# With it, a ledger still has a gate when `c` loses its own.
OTHER = {"id": "other", "decision": "ADR-0", "rule": "Short.", "check": {"type": "files", "forbid": "*.pem"}}
REVISION = {"date": "2027-01-02", "reason": "It caught too much", "owner": "core"}
REVISED = {"revisions": [REVISION]}


def decision(name, status="accepted", **more):
    fields = {"id": name, "title": f"About {name}", "status": status} | more
    return {f"decisions/{name.removeprefix('ADR-')}.yaml": "".join(f"{k}: {v}\n" for k, v in fields.items())}


AMENDMENT = decision("ADR-2", amends="ADR-1")


def waiver(paths, days=30, **more):
    expires = (datetime.now(UTC).date() + timedelta(days)).isoformat()
    return {"paths": paths, "reason": "Being rewritten", "owner": "core", "expires": expires} | more


def start(repo, constraint=NO_TODO, files=None, *, baseline=False):
    """Commit the base on main, and go to a branch."""
    repo.write(decision("ADR-0") | FILES | (files or {})).constraints(constraint, OTHER)
    if baseline:
        assert repo.adr("baseline", "c").exit == 0
    return branch(repo)


def branch(repo):
    repo.commit("base")
    repo.git("checkout", "-qb", "change")
    return repo


def merge(repo):
    """Make the change so far the base of the next."""
    repo.commit("merged")
    repo.git("branch", "-f", "main")
    return repo


def change(repo, constraint, files=None, *options):
    """Judge the work tree with this in place of `c`, or with no `c`."""
    repo.constraints(*filter(None, [constraint]), OTHER).write(files or {})
    return against_base(repo, *options)


def against_base(repo, *options, **more):
    return repo.validate("--base", "main", *options, **more)


def loosenings(done):
    """Each loosening's word, and whether it is recorded."""
    return {each["change"]: each["recorded"] for each in done.json["changes"] if each["loosens"]}


def listed(done):
    return {each["change"] for each in done.json["changes"] if not each["loosens"]}


def assert_stopped(done, *words):
    assert (loosenings(done), done.exit) == (dict.fromkeys(words, False), 1), done.json["changes"]


def assert_recorded(done, *words):
    assert (loosenings(done), done.exit) == (dict.fromkeys(words, True), 0), done.json["changes"]


def assert_free(done):
    assert (loosenings(done), done.exit) == ({}, 0), done.json["changes"]
