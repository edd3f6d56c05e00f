"""The tutorial is run as it is written: each `sh` block, against the `text` block after it."""

import re
import shutil
import subprocess
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
STEP = r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?"


def test_the_tutorial_does_what_it_says(tmp_path, adr_on_path, monkeypatch):
    folder = tmp_path / "clone"
    shutil.copytree(DOCS / "example", folder / "docs" / "example", ignore=shutil.ignore_patterns("witnesses"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    steps = re.findall(STEP, (DOCS / "tutorial.md").read_text(encoding="utf-8"))
    assert len(steps) > 5
    for script, expected in steps:
        command = ["bash", "-ec", f"trap 'pwd > \"$TMPDIR/folder\"' EXIT\n{script}"]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        status = re.search(r"# exits (\d)\n\Z", script)
        assert done.returncode == (int(status[1]) if status else 0), script + done.stdout + done.stderr
        # `...` stands for anything, and the width of a gap does not count.
        parts = (re.escape(" ".join(part.split())) for part in (expected or "...").split("..."))
        assert re.fullmatch(".*".join(parts), " ".join(done.stdout.split())), script + done.stdout
        folder = (tmp_path / "folder").read_text().strip()
