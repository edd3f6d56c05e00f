"""Times `adr audit` over many bare mirrors that extend one policy of ten rules."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from verify_runs import git, timed

ADR = [sys.executable, "-m", "adr_ledger"]
RULES = 10
COMMITS = 5  # in each repository, each with a signed run


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def commit(root):
    git(root, "add", ".")
    git(root, "commit", "--quiet", "-m", "Change")


def adr(root, *arguments):
    subprocess.run([*ADR, *map(str, arguments)], cwd=root, check=True, stdout=subprocess.DEVNULL)


def make_policy(root):
    """Make two releases, of which the second adds a rule."""
    rules = [
        {"id": f"rule-{n}", "decision": "1", "kind": "hard", "rule": f"Nothing calls forbidden_{n}."}
        | {"scope": "src", "check": {"type": "text", "forbid": rf"\bforbidden_{n}\("}}
        for n in range(RULES)
    ]
    write(root, {"decisions/1.yaml": "{id: 1, title: T, status: accepted}"})
    git(root, "init", "--quiet")
    for tag, chosen in (("v1", rules[:-1]), ("v2", rules)):
        write(root, {"constraints/c.yaml": json.dumps(chosen)})
        commit(root)
        git(root, "tag", tag)


def make_mirror(top, rev):
    """Make a project on one release, archive its runs, and return a bare mirror of it."""
    root = top / rev
    config = {"project": rev, "extends": {"name": "acme", "git": "../policy", "rev": rev}}
    write(root, {".adr/config.yaml": json.dumps(config)})
    git(root, "init", "--quiet")
    adr(root, "update")
    for number in range(COMMITS):
        write(root, {"src/a.py": f"run = {number}\n"})
        commit(root)
        adr(root, "validate", "--key", top / "key")
    adr(root, "archive")
    git(top, "clone", "--quiet", "--mirror", "--template=", rev, f"{rev}.git")
    return top / f"{rev}.git"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[20, 200], help="numbers of repositories")
    counts = parser.parse_args().counts
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        adr(top, "key", "generate", "key")
        make_policy(top / "policy")
        models = [make_mirror(top, rev) for rev in ("v1", "v2")]
        mirrors = [str(shutil.copytree(models[n % 2], top / f"{n}.git")) for n in range(max(counts))]
        options = ["--key", "key.pub", "--policy", "policy", "--format", "html"]
        for count in counts:
            timed(f"{count} repositories", [*ADR, "audit", *mirrors[:count], *options], top)


if __name__ == "__main__":
    main()
