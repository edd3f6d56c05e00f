"""A throw-away project, and the `adr` command run in it."""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from adr_ledger.cli.entry import exit_status_of

DECISION = "id: ADR-1\ntitle: A decision\nstatus: accepted\n"
DEFAULTS = {"id": "c", "decision": "ADR-1", "kind": "hard", "rule": "A rule."}
NO_TODO = {"scope": "src", "check": {"type": "text", "forbid": r"\bTODO\b"}}
ADR = [sys.executable, "-m", "adr_ledger"]


class Done(NamedTuple):
    exit: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    def result(self, constraint="c"):
        return next(result for result in self.json["results"] if result["constraint"] == constraint)

    def places(self, constraint="c"):
        """Where the findings that nothing covers are, as `path` or `path:line`."""
        live = [finding for finding in self.result(constraint)["findings"] if not finding["waived"]]
        return [f"{f['path']}:{f['line']}" if f["line"] else f["path"] for f in live]


class Sandbox:
    def __init__(self, root, *, git=True, decision=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "-qb", "main", "--template=")
        if decision:
            self.write({"decisions/1.yaml": DECISION})

    def write(self, files):
        """Each value is text, bytes, or None to delete the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def constraints(self, *constraints):
        """Replace the constraints. The id `c`, the decision, the kind and a rule are filled in."""
        text = json.dumps([DEFAULTS | each for each in constraints], indent=1, ensure_ascii=False)
        return self.write({"constraints/all.yaml": text})

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="state"):
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def adr(self, *args, cwd=".", env=None, stdin=""):
        """Run `adr` in this process, which is ten times quicker than starting one."""
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root / cwd),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.dict(os.environ, {"ADR_DEBUG": "1", **(env or {})}),
            mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
        ):
            status = exit_status_of([str(arg) for arg in args])
        assert status != 70, err.getvalue()
        return Done(status, out.getvalue(), err.getvalue())

    def process(self, *args, cwd=".", env=None, stdin=""):
        """Run `adr` as a process of its own."""
        done = subprocess.run(
            [*ADR, *map(str, args)],
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Done(done.returncode, done.stdout, done.stderr)

    def validate(self, *args, **options):
        return self.adr("validate", "--format", "json", *args, **options)

    def judge(self, constraint, files=None):
        """Validate one constraint over these files."""
        return self.write(files or {}).constraints(constraint).validate()
