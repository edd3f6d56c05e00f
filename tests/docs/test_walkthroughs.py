"""The README, the tutorial and the guides are followed as a reader would follow them.

- Each `sh` block is run. It must exit 0, or as a closing `# exits N` says.
- A `text` block right after it is its output. `...` stands for anything, and spacing does not count.
- A `yaml` block that starts with `# PATH.yaml` is saved as that file.
- A block under `<!-- not run: REASON -->` is passed over.
"""

import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs/example"
PAGES = [ROOT / "README.md", ROOT / "docs/tutorial.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
BLOCK = re.compile(
    r"^(?P<not_run><!-- not run: [^\n]+ -->\n)?"
    r" *```(?P<language>\w+)\n(?P<body>.*?)^ *```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)

# Each script makes what a page's reader already has, and ends in the folder where they start.
COPY = "mv clone/docs/example shop && cd shop"
PUBLISH = """
git init -q && git add -A && git commit -qm "Start the shop"
git init -q --bare "$SERVER/shop.git"
git remote add origin https://git.example.com/shop.git && git push -q origin main
"""
THE_EXAMPLE = COPY + PUBLISH
CODE_WITH_NO_LEDGER = f"""
{COPY}
rm -r .adr decisions constraints
mkdir -p docs/adr && printf '# 1. Use PostgreSQL\\n\\nStatus: accepted\\n' > docs/adr/0001-use-postgresql.md
{PUBLISH}
"""
A_SIGNED_QUARTER = f"""
adr key generate ci && adr key generate ann
{COPY}
adr key trust ../ann.pub --role approver
cat > constraints/https.yaml <<END
id: https-only
decision: ADR-0003
kind: hard
rule: Customer data is sent only over HTTPS.
controls: CC6.7
scope: src/shop
check: {{type: text, forbid: "http://"}}
END
export GIT_COMMITTER_DATE=2026-10-05T12:00Z
{PUBLISH}
adr validate --key ../ci

echo 'URL = "http://bank.example.com"' > src/shop/infra/bank.py
cat >> constraints/https.yaml <<END
waivers:
  - paths: src/shop/infra/bank.py
    reason: The old bank has no TLS.
    owner: bea
    expires: $(date +%Y)-12-31
END
adr approve --base main --key ../ann
git add -A && GIT_COMMITTER_DATE=2026-11-02T12:00Z git commit -qm "Call the old bank"
adr validate --key ../ci

GIT_COMMITTER_DATE=2026-11-20T12:00Z git revert --no-edit HEAD
adr validate --key ../ci --witness-dir ../last
cp ../last/*.jsonl ../run.intoto.jsonl && cp ../last/*.jsonl .adr/witnesses
adr archive && git push -q origin main adr-witnesses
cd .. && rm -rf shop
"""
STARTS = {
    "README.md": CODE_WITH_NO_LEDGER,
    "tutorial.md": "cd clone",
    "adopt.md": CODE_WITH_NO_LEDGER,
    "audit.md": A_SIGNED_QUARTER,
    "many-repositories.md": THE_EXAMPLE + 'git init -q --bare "$SERVER/policy.git"',
}


class Terminal:
    """Runs scripts one after another, each in the folder where the last one ended."""

    def __init__(self, folder):
        self.folder = folder
        self.last_folder = folder / "last-folder"

    def run(self, script):
        command = ["bash", "-ec", f"trap 'pwd > \"{self.last_folder}\"' EXIT\n{script}"]
        done = subprocess.run(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        status = re.search(r"# exits (\d)\n\Z", script)
        assert done.returncode == (int(status[1]) if status else 0), script + done.stdout + done.stderr
        self.folder = Path(self.last_folder.read_text().strip())
        return done.stdout

    def save(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text, encoding="utf-8")


@pytest.fixture
def terminal(tmp_path, adr_on_path, monkeypatch):
    """A shell beside a copy of the example, in which git.example.com leads to a local folder."""
    shutil.copytree(EXAMPLE, tmp_path / "clone/docs/example", ignore=shutil.ignore_patterns("witnesses"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("SERVER", str(tmp_path / "server"))
    terminal = Terminal(tmp_path)
    terminal.run('git config --global url."$SERVER/".insteadOf https://git.example.com/')
    terminal.run("git config --global init.defaultBranch main")
    return terminal


def is_shown_by(shown, output):
    parts = (re.escape(" ".join(part.split())) for part in shown.split("..."))
    return re.fullmatch(".*".join(parts), " ".join(output.split())) is not None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_does_what_it_says(page, terminal):
    terminal.run(STARTS.get(page.name, THE_EXAMPLE))
    compared = 0
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        body = textwrap.dedent(block["body"])
        if block["language"] == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", body)):
            terminal.save(named[1], body)
        elif block["language"] == "sh" and not block["not_run"]:
            output = terminal.run(body)
            if block["output"]:
                assert is_shown_by(block["output"], output), f"{body}\n{output}"
                compared += 1
    assert compared >= 2
