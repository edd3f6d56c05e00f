"""What an audit takes from the commits themselves, from later ones of a push, and from before the period."""

import pytest
from forgery import key_pair, signed_run, verify
from quarter import EVAL, LOGS, REVISION, TLS, WAIVER, commit_on, second_decision, trust_file
from sandbox import Sandbox

LOOSER = TLS | {"allow_empty": True, "revisions": [REVISION]}
SUCCESSOR = {"decisions/3.yaml": "id: ADR-3\ntitle: No logs\nstatus: accepted\nsupersedes: ADR-2\n"}


@pytest.fixture
def shop(repo):
    repo.write({"src/a.py": "a\n", "src/b.py": "b\n", ".adr/trust.yaml": trust_file(repo, ann="approver")})
    repo.write(second_decision("accepted")).constraints(TLS, EVAL, LOGS)
    commit_on(repo, "2027-01-01", "start")
    (repo.root.parent / "mine.yaml").write_text(trust_file(repo, ann="approver", ci="witness"))
    return repo


def audit(repo, *options):
    return repo.adr("audit", "--trust", "../mine.yaml", "--format", "json", *options)


def history(done, name):
    return next(each for each in done.json["projects"][0]["constraints"] if each["id"] == name)


def test_taking_the_approvers_away_is_a_loosening(shop):
    commit_on(shop.write({".adr/trust.yaml": None}), "2027-01-02", "tidy")
    commit_on(shop.constraints(LOOSER, EVAL, LOGS), "2027-01-03", "loosen")
    assert [audit(shop).exit, verify(shop, "--commits", "HEAD").exit] == [1, 1]


@pytest.mark.parametrize("added", [{}, {"src/c.py": "c\n"}])
def test_a_breach_cannot_be_moved_out_of_sight(shop, added):
    text = "".join(f"line {number}\n" for number in range(20))
    commit_on(shop.write({"src/b.py": text}), "2027-01-02", "grow")
    commit_on(shop.write({"src/b.py": None, "lib/b.py": text + "eval\n"} | added), "2027-01-03", "move")
    done = audit(shop)
    assert (done.exit, [each["change"] for each in history(done, "no-eval")["edits"]]) == (
        1,
        ["files-hidden"],
    )


def test_a_schema_cannot_be_weakened_unseen(shop):
    rule = {"id": "shape", "scope": "conf", "check": {"type": "data", "schema": "schema.json"}}
    shop.write({"conf/a.json": '{"tls": 1}', "schema.json": '{"required": ["tls"]}'})
    commit_on(shop.constraints(TLS, EVAL, LOGS, rule), "2027-01-02", "schema")
    assert audit(shop).exit == 0
    commit_on(shop.write({"conf/a.json": "{}", "schema.json": '{"type": "object"}'}), "2027-01-03", "relax")
    assert audit(shop).exit == 1


def test_with_no_earlier_run_the_first_commit_is_compared_with_its_parent(repo):
    repo.write({"src/a.py": "a\n"}).constraints(TLS, EVAL).commit()
    repo.constraints(EVAL).commit()
    signed_run(repo)
    done = verify(repo, "--commits", "HEAD~..HEAD")
    assert (done.exit, "verified-tls was loosened with no record" in done.out) == (1, True)


@pytest.mark.parametrize("has_base", [False, True])
@pytest.mark.parametrize(("day", "status"), [("2027-01-02", 0), ("2027-01-09", 1)])
def test_an_approval_counts_if_it_comes_in_the_same_push(shop, has_base, day, status):
    base = shop.git("rev-parse", "HEAD").strip()
    options = ("--base", base) if has_base else ()
    commit_on(shop.constraints(LOOSER, EVAL, LOGS), "2027-01-02", "loosen", *options)
    assert shop.adr("approve", "--base", base, "--key", key_pair(shop, "ann")).exit == 0
    approved = commit_on(shop, day, "approve", *options)
    done = audit(shop)
    assert [done.exit, verify(shop, "--commits", "HEAD").exit] == [status, status]
    if status == 0:
        (edit,) = history(done, "verified-tls")["edits"]
        assert (edit["approved_by"], edit["recorded_in"]) == ("ann", approved)


@pytest.mark.parametrize("is_on_record", [True, False])
def test_a_rule_that_was_retired_before_the_period_lapses_only_if_that_has_no_record(shop, is_on_record):
    shop.write(second_decision("superseded") | SUCCESSOR if is_on_record else second_decision("deprecated"))
    retired = commit_on(shop, "2027-01-02", "retire", approver="ann" if is_on_record else None)
    for day in ("2027-01-03", "2027-02-01"):
        commit_on(shop, day, "work")
    done = audit(shop, "--from", "2027-02-01")
    notes = [(each["commit"], each["approved_by"]) for each in done.json["projects"][0]["edits"]]
    assert (done.exit, notes) == ((0, [(retired, "ann")]) if is_on_record else (1, []))
    assert audit(shop, "--from", "2027-02-01", "--only", "no-card-logs").exit == 1
    for name in ("html", "text", "csv"):
        assert "no-card-logs" in audit(shop, "--from", "2027-02-01", "--format", name).out


@pytest.mark.parametrize(("approver", "status"), [("ann", 0), (None, 1)])
def test_a_waiver_from_before_the_period_is_traced_to_its_approval(shop, approver, status):
    shop.write({"src/legacy.py": "eval\n"}).constraints(TLS, EVAL | {"waivers": [WAIVER]}, LOGS)
    granted = commit_on(shop, "2027-01-02", "waive", approver=approver)
    for day in ("2027-01-03", "2027-01-04", "2027-02-01"):
        commit_on(shop, day, "work")
    done = audit(shop, "--from", "2027-02-01")
    (waiver,) = history(done, "no-eval")["exceptions"]
    assert (done.exit, waiver["granted"], waiver["approved_by"]) == (status, granted, approver)
    assert granted[:8] in audit(shop, "--from", "2027-02-01", "--format", "html").out


def test_a_project_in_a_subfolder_is_audited_from_a_mirror(tmp_path):
    top = Sandbox(tmp_path / "top", decision=False)
    Sandbox(top.root / "apps/pay", git=False).write({"src/a.py": "a\n"}).constraints(EVAL)
    commit_on(top, "2027-01-01", "start", "--root", "apps/pay")
    commit_on(top.write({"apps/pay/src/a.py": "eval\n"}), "2027-01-02", "break", "--root", "apps/pay")
    top.adr("archive", "--root", "apps/pay")
    top.git("clone", "-q", "--mirror", ".", "../mirror.git")

    def audited(place):
        done = top.adr("audit", place, "--key", key_pair(top) + ".pub", "--recheck", "--format", "json")
        return done.exit, done.json["projects"][0]["constraints"]

    assert audited("../mirror.git/apps/pay") == audited("apps/pay")
    assert [audited(f"../mirror.git/apps/{name}")[0] for name in ("pay", "web")] == [1, 4]


def test_a_merge_that_takes_the_approvers_from_a_subfolder_is_a_loosening(tmp_path):
    top = Sandbox(tmp_path / "top", decision=False)
    pay = Sandbox(top.root / "pay", git=False).constraints(EVAL)
    pay.write({"src/a.py": "a\n", ".adr/trust.yaml": trust_file(top, ann="approver")})
    commit_on(top, "2027-01-01", "start", "--root", "pay")
    top.git("checkout", "-q", "-b", "side")
    top.write({"pay/.adr/trust.yaml": None}).commit()
    top.git("checkout", "-q", "-")
    top.git("merge", "-q", "--no-ff", "--no-commit", "side")
    commit_on(top, "2027-01-02", "merge", "--root", "pay")
    assert verify(top, "--commits", "HEAD", "--root", "pay").exit == 1


def test_moving_or_deleting_a_clean_file_is_no_loosening(shop):
    commit_on(shop.write({"src/b.py": None, "lib/b.py": "b\n", "src/c.py": "c\n"}), "2027-01-02", "move")
    commit_on(shop.write({"src/c.py": None}), "2027-01-03", "delete")
    assert audit(shop).exit == 0
