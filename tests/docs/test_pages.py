"""The pages cannot drift from the product."""

import re
import textwrap
from pathlib import Path

import pytest
import reference

from adr_ledger.formats.yaml import read_documents

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    *sorted((ROOT / "docs").rglob("*.md")),
]
COMMANDS = dict(reference.commands())
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return [
        textwrap.dedent(block) for block in re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", text_of(page))
    ]


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(target))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@each_page
def test_commands_and_their_options_exist(page):
    shell = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in [
        *re.findall(r"`(adr [a-z][^`]*)`", text_of(page)),
        *re.findall(r"(?m)^(adr [a-z][^#|&;\n]*)", shell),
    ]:
        words = line.split()
        command = COMMANDS.get(" ".join(words[:3])) or COMMANDS.get(" ".join(words[:2]))
        assert command or any(name.startswith(" ".join(words[:2]) + " ") for name in COMMANDS), line
        known = (
            {"--help", *(o for p in command.params for o in p.opts + p.secondary_opts)} if command else set()
        )
        assert set(re.findall(r"(?<= )--[a-z][\w-]*", line)) <= known, line


def _constraints_in(page):
    """A fragment gets the keys that it leaves out."""
    for block in blocks(page, "yaml"):
        first = next(iter(read_documents(block)[0]), {"only comments": None})
        keys = set(first[0] if isinstance(first, list) else first)
        if "kind" in keys:
            yield block
        elif keys <= {"scope", "check", "examples", "waivers", "revisions", "fix"}:
            yield (
                "id: c\ndecision: ADR-1\nkind: hard\nrule: r\n"
                + block
                + "scope: src\n" * ("scope" not in keys and "guides" not in block)
            )


EXAMPLES = [pytest.param(text, id=page.name) for page in PAGES for text in _constraints_in(page)]


@pytest.mark.parametrize("text", EXAMPLES)
def test_each_constraint_shown_is_valid(repo, text):
    decisions = set(re.findall(r"decision: ([\w-]+)", text)) - {"ADR-1"}
    repo.write({f"decisions/{name}.yaml": f"id: {name}\ntitle: t\nstatus: accepted\n" for name in decisions})
    scopes = ", ".join(f"{name}: src" for name in set(re.findall(r"named: ([\w-]+)", text)))
    repo.write({".adr/config.yaml": f"scopes: {{{scopes}}}\n"})
    done = repo.write({"constraints/x.yaml": text}).validate("--skip-commands")
    assert done.exit != 2, done.err
