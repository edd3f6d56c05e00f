"""Every registered type of check works with every feature, so that none can be half wired."""

import pytest
from change_sandbox import OTHER, against_base, assert_stopped, branch, decision
from check_edits import edits_of
from check_samples import SAMPLES
from claude_events import Conversation
from sandbox import Sandbox

from adr_ledger.checks.registry import check_type
from adr_ledger.ledger.schema.checks import CHECK_MODELS
from adr_ledger.model.ledger import CHECK_TYPES


@pytest.fixture(params=CHECK_TYPES)
def sample(request):
    assert request.param in SAMPLES, f"add a sample of `{request.param}` to tests/check_samples.py"
    assert SAMPLES[request.param].constraint["check"]["type"] == request.param
    return SAMPLES[request.param]


@pytest.fixture
def project(repo, sample):
    """The sample's project, passing, on a branch off main."""
    repo.write(sample.files | decision("ADR-0")).constraints(sample.constraint, OTHER)
    sample.set_up(repo)
    return branch(repo)


def verdict(project, sample):
    return project.validate(*sample.options).result()["verdict"]


def break_it(project, sample):
    return project.write({sample.path: sample.breaking})


def test_an_edit_after_a_warm_run_is_seen(project, sample):
    assert [verdict(project, sample), verdict(project, sample)] == ["passed", "passed"]
    break_it(project, sample)
    assert verdict(project, sample) == sample.verdict
    assert project.validate("--changed", *sample.options).result()["verdict"] == sample.verdict
    project.git("clean", "-f", sample.path)
    project.git("checkout", ".")
    assert verdict(project, sample) == "passed"


@pytest.mark.parametrize("disguise", ["link", "NUL", "LFS pointer"])
def test_a_file_that_breaks_it_cannot_be_hidden(project, sample, disguise):
    if check_type(sample.constraint["check"]).basis != "recomputable":
        pytest.skip("a program or a person reads its files")
    file = break_it(project, sample).root / sample.path
    if disguise == "link":
        file.symlink_to(file.rename(project.root.parent / "hidden"))
    elif disguise == "NUL":
        file.write_text("\0" + sample.breaking)
    else:
        file.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    assert verdict(project, sample) in ("violated", "unevaluable")


def test_the_edit_hook_denies_the_edit(project, sample):
    conversation = Conversation(project)
    assert conversation.write("notes.txt", "harmless\n") is None
    assert conversation.write(sample.path, sample.breaking) == ("deny" if sample.hook_denies else None)


def test_examples_prove_it_or_are_refused(project, sample):
    def with_example(kind):
        examples = {kind: {"path": sample.path, "text": sample.breaking}}
        return project.constraints(sample.constraint | {"examples": examples}).validate()

    if sample.takes_examples:
        assert with_example("bad").result()["verdict"] == "passed"
        assert "raises a finding" in with_example("good").result()["reason"]
    else:
        assert "cannot judge files held in memory" in with_example("bad").err


def test_a_baseline_covers_its_findings_or_is_refused(project, sample):
    recorded = break_it(project, sample).adr("baseline", "c")
    if sample.takes_baseline:
        assert (recorded.exit, verdict(project, sample)) == (0, "waived")
    else:
        assert (recorded.exit, verdict(project, sample)) == (2, sample.verdict)


def test_a_change_is_told_what_it_broke(project, sample):
    done = against_base(break_it(project, sample))
    assert (done.json["directive"], done.result()["verdict"]) == ("stop", sample.verdict)
    at_base = {each["constraint"]: each for each in done.json["base"]["results"]}
    if sample.judged_at_base:
        assert (at_base["c"]["verdict"], at_base["c"]["new"]) == ("passed", done.result()["findings"])
    else:
        assert "c" not in at_base


def test_a_change_cannot_drop_it_unnoticed(project, sample):
    project.constraints({}, OTHER)
    assert_stopped(against_base(project), "check-removed")


def test_each_direction_is_of_a_real_key_and_has_values_to_try(sample):
    name = sample.constraint["check"]["type"]
    directions = set(check_type({"type": name}).tightens)
    assert directions <= set(CHECK_MODELS[name].declared)
    untried = directions - {"count", *edits_of(name).keys}
    assert not untried, f"give `{name}` values for these keys in tests/check_edits.py"


@pytest.mark.parametrize("is_broken", [False, True], ids=["passing", "broken"])
def test_an_exported_slice_verifies_on_its_own(project, sample, is_broken):
    if is_broken:
        break_it(project, sample).commit()
    project.validate(*sample.options)
    folder = project.root.parent / "slice"
    exported = project.adr("export", "c", "--output", folder, "--with-files")
    if not sample.fits_in_a_slice:
        assert (exported.exit, "cannot be exported with its files" in exported.err) == (2, True)
        return
    assert exported.exit == 0, exported.err
    auditor = Sandbox(folder, git=False, decision=False)
    against_the_files = ("--only", "c", "--against", ".", "--recheck")
    done = auditor.adr("verify", "--key", "key.pem", *against_the_files, "--format", "json")
    (witness,) = done.json["witnesses"]
    assert (witness["verified"], witness["comparison"]["differences"]) == (True, []), done.out
    assert witness["comparison"]["rechecked"] == int(sample.can_be_rechecked)
    assert witness["results"][0]["verdict"] == (sample.verdict if is_broken else "passed")
