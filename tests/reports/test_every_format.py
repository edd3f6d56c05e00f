"""What holds of all the formats alike: none is greener than the run, and users' text stays text."""

import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from sandbox import NO_TODO, Sandbox

from adr_ledger.reports.registry import FORMATS

SIZE = {"id": "other", "scope": "src", "check": {"type": "size", "max_lines": 99}, "controls": "SA-8"}
WAIVER = {"paths": "src/a.py", "reason": "r", "owner": "o", "expires": "2999-01-01"}
POLES = {"a": {"means": "A", "measure": {"type": "text", "count": "TODO"}}, "b": {"means": "B"}}
TENSION = {"kind": "tension", "scope": "src", "poles": POLES, "reference": {"a": 9}}
FORGE = {"GITHUB_SERVER_URL": "https://forge.example.com", "GITHUB_REPOSITORY": "acme/shop"}
MARKUP = '<script>alert(1)</script> <img src=x> [a](//e.example) **b** ]]> &amp; {0} "%0A" @team | </details>'


def reports(repo, *args, **options):
    folder = repo.root.parent / "reports"
    outputs = [f"--output={name}={folder / name}" for name in FORMATS]
    done = repo.adr("validate", *outputs, *args, **options)
    assert done.exit != 2, done.err
    return done.exit, {name: (folder / name).read_text(encoding="utf-8") for name in FORMATS}


def looks(made):
    """For each format, whether its reader would see a failure, and whether they would see all green."""
    sarif = [result["level"] for result in json.loads(made["sarif"])["runs"][0]["results"]]
    gitlab = [issue["severity"] for issue in json.loads(made["gitlab"])]
    github = re.findall(r"^::(error|warning|notice) ", made["github"], re.MULTILINE)
    junit = {child.tag for case in ElementTree.fromstring(made["junit"]).iter("testcase") for child in case}
    findings = json.loads(made["oscal"])["assessment-results"]["results"][0]["findings"]
    oscal = {finding["target"]["status"]["reason"] for finding in findings}
    colour, tone = json.loads(made["badge"])["color"], re.search(r'<header class="(\w+)', made["html"])[1]
    return {
        "sarif": ("error" in sarif, not sarif),
        "gitlab": ("blocker" in gitlab, not gitlab),
        "github": ("error" in github, not github),
        "junit": (bool(junit & {"failure", "error"}), junit <= {"system-out"}),
        "oscal": ("fail" in oscal, oscal == {"pass"}),
        "badge": (colour == "red", "green" in colour),
        "html": (tone == "stop", tone == "continue"),
        "markdown": (made["markdown"].startswith("### ❌"), "✅" in made["markdown"]),
        "text": (bool(re.search("^(Failed|No evidence):", made["text"], re.M)), "OK:" in made["text"]),
        "json": (json.loads(made["json"])["directive"] == "stop", '"outcome": "OK' in made["json"]),
    }


@pytest.mark.parametrize(
    ("constraints", "args", "status", "green"),
    [
        pytest.param([SIZE], [], 0, True, id="passed"),
        pytest.param([SIZE, NO_TODO], [], 1, False, id="violated"),
        pytest.param([SIZE, NO_TODO | {"scope": "gone"}], [], 3, False, id="vacuous"),
        pytest.param(
            [SIZE, {"scope": "src", "check": {"type": "command", "run": ["./absent"]}}],
            [],
            3,
            False,
            id="unevaluable",
        ),
        pytest.param([{}], [], 3, False, id="no gate"),
        pytest.param([], [], 3, False, id="no constraint"),
        pytest.param([SIZE], ["--base", "main"], 1, False, id="unrecorded loosening"),
        pytest.param([SIZE, NO_TODO], ["--only", "other"], 0, False, id="incomplete"),
        pytest.param([SIZE], ["--only", "other"], 0, False, id="a selection that skips nothing"),
        pytest.param([NO_TODO | {"scope": "gone", "allow_empty": True}], [], 0, False, id="nothing examined"),
        pytest.param([SIZE, {}], [], 0, False, id="ungated"),
        pytest.param([SIZE, NO_TODO | {"waivers": [WAIVER]}], [], 0, False, id="waived"),
        pytest.param([SIZE, TENSION], [], 0, False, id="drifted"),
        pytest.param([SIZE, TENSION | {"scope": "gone"}], [], 0, False, id="vacuous tension"),
    ],
)
def test_no_format_is_greener_or_redder_than_the_run(repo, constraints, args, status, green):
    repo.write({"src/a.py": "TODO\n"})
    if "--base" in args:
        repo.constraints(SIZE, NO_TODO).commit()
    got, made = reports(repo.constraints(*constraints), *args)
    assert got == status
    assert looks(made) == dict.fromkeys(FORMATS, (status != 0, green))


def test_a_folder_with_no_ledger_fails_in_every_format(tmp_path):
    status, made = reports(Sandbox(tmp_path / "bare", git=False, decision=False))
    assert (status, looks(made)) == (3, dict.fromkeys(FORMATS, (True, False)))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_markup_stays_text(repo):
    path = 'src/<b>[x](y) *z*,a:b%0A#"&.py'
    rule = f"{MARKUP}\n::error::forged \x1b[31m \uffff"
    poles = {MARKUP[:30]: POLES["a"] | {"means": MARKUP}, "b": {"means": MARKUP}}
    repo.write({path: f"TODO {MARKUP}\n", "src/\n::error::name.py": "::error::TODO\n"})
    repo.write({"decisions/1.yaml": json.dumps({"id": "ADR-1", "title": MARKUP, "status": "accepted"})})
    constraints = [
        NO_TODO | {"id": "<i>[c]</i>", "rule": rule, "fix": MARKUP, "tags": "<u>", "controls": "<u>"},
        {"id": "m", "scope": "src", "check": {"type": "text", "forbid": "<img src=x>"}},
        {
            "id": "run",
            "scope": "src",
            "check": {"type": "command", "run": "echo '```'; echo '<img>'; exit 1"},
        },
        TENSION | {"id": "t", "poles": poles, "reference": {MARKUP[:30]: 9}},
    ]
    defaults = {"decision": "ADR-1", "kind": "hard", "rule": "r"}
    repo.write({"constraints/all.yaml": json.dumps([defaults | each for each in constraints])}).commit()
    _, made = reports(repo, env=FORGE)

    assert not any("\x1b" in text for text in made.values())
    for html in (made["html"], MarkdownIt().render(made["markdown"])):
        page = Page(html)
        assert MARKUP in page.text and path in page.text and "<i>[c]</i>" in page.text
        assert not {"img", "u", "em"} & set(page.tags) and page.tags.count("script") == (html is made["html"])
        assert all(link.startswith(("#", "https://forge.example.com/acme/shop/blob/")) for link in page.links)
        assert any(unquote(link).endswith(f"{path}#L1") and link.count("#") == 1 for link in page.links)
    failure = ElementTree.fromstring(made["junit"]).find(".//testcase[@name='<i>[c]</i>']/failure").text
    assert MARKUP in failure and path in failure
    assert path in [issue["location"]["path"] for issue in json.loads(made["gitlab"])]
    sarif = json.loads(made["sarif"])["runs"][0]
    places = [result["locations"][0]["physicalLocation"]["artifactLocation"] for result in sarif["results"]]
    assert path in [unquote(place["uri"]) for place in places]
    observations = json.loads(made["oscal"])["assessment-results"]["results"][0]["observations"]
    helps = [rule["help"]["markdown"] for rule in sarif["tool"]["driver"]["rules"]]
    for texts in (helps, [observation["description"] for observation in observations]):
        page = Page(MarkdownIt().render("\n\n".join(texts)))
        assert MARKUP in page.text and set(page.tags) <= {"p", "code", "strong"}
    annotations, token, log = re.fullmatch(
        r"(?s)(.*?)::stop-commands::(\w+)\n(.*)::\2::\n", made["github"]
    ).groups()
    assert "::error::TODO" in log and token not in log
    assert all(
        re.match(r"::(error|warning) title=[^:,]+,file=[^:,]+,line=", line)
        for line in annotations.splitlines()
    )
    assert 'file=src/<b>[x](y) *z*%2Ca%3Ab%250A#"&.py,line=1' in annotations


def test_a_name_that_is_not_utf_8_is_spelled_out(repo):
    _, made = reports(repo.write({"src/caf\udce9.py": "TODO\n"}).constraints(NO_TODO))
    assert '"uri": "src/caf%E9.py"' in made["sarif"]
    assert json.loads(made["gitlab"])[0]["location"]["path"] == "src/caf\\xe9.py"


def test_paths_start_at_the_top_of_the_repository_when_the_root_is_a_subfolder(repo):
    inner = Sandbox(repo.root / "services/shop", git=False)
    inner.write({"src/a.py": "\nTODO\n"}).constraints(NO_TODO, SIZE | {"scope": "gone"})
    commit = repo.commit()
    _, made = reports(repo, "--root", "services/shop", env=FORGE)
    expected = ["services/shop/src/a.py", "services/shop/constraints/all.yaml"]
    assert re.findall(r"^::error .*?file=([^,]+)", made["github"], re.MULTILINE) == expected
    assert [issue["location"]["path"] for issue in json.loads(made["gitlab"])] == expected
    assert re.findall(r'"uri": "([^"]+)"', made["sarif"]) == expected
    assert "services/shop/src/a.py:2:1" in made["junit"]
    link = f"https://forge.example.com/acme/shop/blob/{commit}/services/shop/src/a.py#L2"
    assert link in made["markdown"] and link in made["html"]
    assert json.loads(made["json"])["results"][0]["findings"][0]["path"] == "src/a.py"
    gitlab = {"CI_PROJECT_URL": "https://lab.example.com/acme/shop"}
    comment = repo.adr("validate", "--root", "services/shop", "--format", "markdown", env=gitlab).out
    assert f"https://lab.example.com/acme/shop/-/blob/{commit}/services/shop/src/a.py#L2" in comment
