"""`adr export`, and verifying one slice with our verifier and with stock tools."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from forgery import TENSION, key_pair, signed_run, verify
from sandbox import NO_TODO, Sandbox

from adr_ledger.audit import export

GUIDE = Path(__file__).parents[2] / "docs/reference/audit.md"
FILES = {
    "src/shop/__init__.py": "",
    "src/shop/domain/__init__.py": "",
    "src/shop/domain/order.py": "from shop import helpers\nimport shop.money\n",
    "src/shop/helpers.py": "import shop.infra.db\n",
    "src/shop/money.py": "a = 1\n",
    "src/shop/infra/__init__.py": "",
    "src/shop/infra/db.py": "",
    "src/shop/unrelated.py": "SECRET = 1\n",
    "src/shop/logo.png": b"\0",
    "pictures/logo.png": b"\0",
    "requirements.txt": "click\n",
    "conf/app.json": '{"tls": true}',
    "schemas/app.json": '{"required": ["tls"]}',
}
DOMAIN = "src/shop/domain"
TOP_FIRST = ["shop.infra", "shop.money"]
RULES = {
    "text": NO_TODO | {"scope": [DOMAIN, "pictures"]},
    "everything": NO_TODO | {"scope": "**"},
    "where": NO_TODO | {"scope": {"include": "src", "where": {"text": "import"}}},
    "broken chain": {
        "scope": DOMAIN,
        "check": {"type": "imports", "forbid": "shop.infra", "transitive": True},
    },
    "clean chain": {"scope": DOMAIN, "check": {"type": "imports", "forbid": "pickle", "transitive": True}},
    "unreached": {
        "scope": DOMAIN,
        "check": {"type": "imports", "forbid": "shop.unrelated", "transitive": True},
    },
    "layers": {
        "scope": "src",
        "check": {"type": "layers", "within": "shop", "layers": ["unrelated", "domain"]},
    },
    "cycles": {"scope": "src", "check": {"type": "cycles", "among": "shop"}},
    "code": {"scope": "src", "check": {"type": "code", "language": "python", "forbid": "eval($$$)"}},
    "size": {"scope": "src", "check": {"type": "size", "max_bytes": 100}},
    "tension": TENSION,
}


def exported(repo, *options):
    folder = repo.root.parent / "slice"
    done = repo.adr("export", "c", "--output", folder, "--key", key_pair(repo) + ".pub", *options)
    assert done.exit == 0, done.err
    return Sandbox(folder, git=False, decision=False)


def rechecked(part):
    return part.adr("verify", "--key", "key.pem", "--only", "c", "--against", ".", "--recheck")


def shell(folder, script):
    return subprocess.run(["sh", "-ec", script], cwd=folder.root, capture_output=True, text=True)


def documented(word):
    (block,) = [block for block in re.findall(r"```sh\n(.*?)```", GUIDE.read_text(), re.S) if word in block]
    return block


@pytest.mark.parametrize("name", RULES)
def test_a_slice_verifies_alone_until_a_file_is_added_removed_or_edited(repo, name):
    signed_run(repo.write(FILES).constraints(RULES[name], NO_TODO | {"id": "other"}))
    status = verify(repo, "--only", "c").exit
    part, order = exported(repo, "--with-files"), f"{DOMAIN}/order.py"
    assert status == (name == "broken chain")
    assert rechecked(part).exit == status, rechecked(part).out
    assert not (part.root / "constraints").exists()
    for edit, undo, said in [
        ({f"{DOMAIN}/new.py": "import os\n"}, {f"{DOMAIN}/new.py": None}, f"added   {DOMAIN}/new.py"),
        ({order: None}, {order: FILES[order]}, f"removed {order}"),
        ({order: FILES[order] + "\n"}, {order: FILES[order]}, f"edited  {order}"),
    ]:
        done = rechecked(part.write(edit))
        assert (done.exit, said in done.out) == (4, True), done.out
        part.write(undo)
    assert rechecked(part).exit == status


def test_a_file_added_to_the_top_layer_shows_though_none_there_is_read(repo):
    signed_run(
        repo.write(FILES).constraints({"scope": "src", "check": {"type": "layers", "layers": TOP_FIRST}})
    )
    done = rechecked(exported(repo, "--with-files").write({"src/shop/infra/new.py": ""}))
    assert (done.exit, "added   src/shop/infra/new.py" in done.out) == (4, True), done.out


def test_an_older_run_is_not_exported_in_place_of_a_damaged_one(repo):
    repo.write(FILES).constraints(NO_TODO).validate()
    newest = repo.root / repo.write({"src/x.py": "TODO"}).validate().json["witness"]["path"]
    newest.write_bytes(newest.read_bytes()[:-9])
    done = repo.write({"src/x.py": None}).adr("export", "c", "--output", "../x")
    assert (done.exit, "not an intact witness" in done.err) == (2, True)


def test_a_chain_is_part_of_the_slice_and_other_source_is_not(repo):
    signed_run(repo.write(FILES).constraints(RULES["clean chain"]))
    part = exported(repo, "--with-files")
    assert not [path for path in part.root.rglob("*.py") if "SECRET" in path.read_text()]
    done = rechecked(part.write({"src/shop/money.py": "import pickle\n"}))
    assert (done.exit, "edited  src/shop/money.py" in done.out) == (4, True)


@pytest.mark.parametrize(
    ("rule", "edit"),
    [
        ({"check": {"type": "files", "forbid": "*.pem"}}, {"x": ""}),
        (
            {"scope": "conf", "check": {"type": "data", "schema": "schemas/app.json"}},
            {"schemas/app.json": "{}"},
        ),
        ({"check": {"type": "dependencies", "forbid": "requests"}}, {"requirements.txt": "click\nrich\n"}),
        (RULES["text"], {"pictures/new.png": b"\0"}),
        (NO_TODO | {"check": {"type": "text", "forbid": "SECRET"}}, {".adr/baselines/c.txt": None}),
    ],
)
def test_inputs_are_part_of_the_slice(repo, rule, edit):
    repo.write(FILES).constraints(rule).adr("baseline", "c")
    signed_run(repo)
    part = exported(repo, "--with-files")
    assert rechecked(part).exit == 0
    assert rechecked(part.write(edit)).exit == 4


def test_a_slice_knows_where_the_ledger_was(repo):
    repo.constraints(RULES["everything"]).write({".adr/config.yaml": "constraints: rules"})
    (repo.root / "constraints").rename(repo.root / "rules")
    signed_run(repo.write({"constraints/solver.py": ""}))
    part = exported(repo, "--with-files")
    assert (part.read("scope.b3").split()[1:], rechecked(part).exit) == (["constraints/solver.py"], 0)


def test_a_slice_inside_an_ignored_folder_verifies(repo):
    signed_run(repo.write(FILES | {".gitignore": "out"}).constraints(NO_TODO))
    repo.adr("export", "c", "--output", "out", "--with-files", "--key", key_pair(repo) + ".pub")
    assert rechecked(Sandbox(repo.root / "out", git=False, decision=False)).exit == 0


def test_files_named_like_the_slices_own_are_kept_apart(repo):
    signed_run(repo.write({"key.pem": "theirs"}).constraints(RULES["everything"]))
    part = exported(repo, "--with-files")
    assert part.read("files/key.pem") == "theirs"
    (command,) = re.findall(r"adr (verify .*)", part.read("HOW-TO-VERIFY.txt"))
    assert part.adr(*command.split()).exit == 0


def test_without_the_option_no_source_leaves(repo):
    repo.write(FILES).constraints(NO_TODO).validate()
    done = repo.adr("export", "c", "--output", "../slice")
    assert "the names and digests of 8 files" in done.out
    names = {path.name for path in (repo.root.parent / "slice").iterdir()}
    assert names == {"witness.json", "scope.b3", "key.pem", "witness.sigstore.json", "HOW-TO-VERIFY.txt"}


def test_edited_files_are_taken_from_the_runs_commit_or_refused(repo):
    run = signed_run(repo.write({"src/a.py": "then"}).constraints(NO_TODO))
    repo.commit()
    signed_run(repo)
    repo.write({"src/a.py": "now"})
    assert exported(repo, "--with-files").read("src/a.py") == "then"
    done = repo.adr("export", "c", "--run", run, "--output", "../x", "--key", key_pair(repo) + ".pub")
    assert (done.exit, "neither here nor" in done.err, (repo.root / "../x").exists()) == (2, True, False)


def test_what_cannot_be_exported(repo):
    signed_run(repo.write(FILES).constraints(NO_TODO | {"id": "no-todo"}))
    for name, output, cause in [
        ("no-tod", "../x", "did you mean `no-todo`"),
        ("no-todo", "src", "not an empty folder"),
        ("no-todo", "../x", "--key gives"),
    ]:
        done = repo.adr("export", name, "--output", output)
        assert (done.exit, cause in done.err) == (2, True), done.err


@pytest.fixture
def part(repo):
    signed_run(repo.write(FILES | {"src/é b\\c\nd.py": ""}).constraints(NO_TODO))
    return exported(repo, "--with-files")


def holds_until_tampered_with(part, script, envelope="witness.json"):
    assert (done := shell(part, script)).returncode == 0, done.stderr
    for name, old, new in [("scope.b3", "order", "other"), (envelope, '"payload":"eyJf', '"payload":"eyJg')]:
        text = part.read(name)
        assert shell(part.write({name: text.replace(old, new)}), script).returncode != 0
        part.write({name: text})


def test_openssl_verifies_a_slice_by_the_guides_commands(part):
    assert documented("openssl pkeyutl") == export.OPENSSL
    holds_until_tampered_with(part, documented("openssl pkeyutl"))


@pytest.mark.skipif(not shutil.which("cosign"), reason="cosign is not on PATH")
def test_cosign_verifies_a_slice_by_the_guides_commands(part):
    assert documented("--signature") == export.COSIGN
    holds_until_tampered_with(part, documented("--signature"))
    holds_until_tampered_with(part, documented("--bundle"), "witness.sigstore.json")


@pytest.mark.skipif(not shutil.which("b3sum"), reason="b3sum is not on PATH")
def test_b3sum_checks_a_slice_by_the_guides_command(part):
    assert shell(part, documented("b3sum --check")).returncode == 0
    assert shell(part.write({"src/shop/money.py": ""}), documented("b3sum --check")).returncode != 0
