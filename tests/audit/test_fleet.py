"""`adr audit` over several repositories that extend one policy."""

import pytest
from fleet import REVISION, WAIVER, adjust, adopt, forbids, forge, new_policy, own_rule, release
from forgery import key_pair
from sandbox import Sandbox

from adr_ledger.formats.dates import days_after
from adr_ledger.run.project import utc_now


class Organisation:
    def __init__(self, folder):
        self.policy = new_policy(folder / "acme")
        self.key = key_pair(self.policy, "ci")

    def project(self, name, rev="v1"):
        repo = Sandbox(self.policy.root.parent / name).write({"src/a.py": "a = 1\n"})
        if rev:
            adopt(repo, rev)
        else:
            repo.write({"constraints/c.yaml": own_rule(scope="src", check={"type": "text", "forbid": "z"})})
        return self.ship(repo)

    def ship(self, repo):
        repo.commit()
        assert repo.validate("--key", self.key).json["witness"]
        return repo

    def audit(self, *args, form="json"):
        return self.policy.adr("audit", *args, "--key", self.key + ".pub", "--format", form, cwd="..")


@pytest.fixture
def org(tmp_path):
    return Organisation(tmp_path)


def standings(done):
    return {each["project"]: [pin["standing"] for pin in each["policies"]] for each in done.json["projects"]}


def test_it_shows_who_is_behind_and_who_has_waived_what(org):
    shop, bank, _ = map(org.project, ["shop", "bank", "mail"])
    for repo in (shop, bank):
        adopt(repo, "v2")
        org.ship(repo)
    waiver = WAIVER | {"expires": days_after(utc_now()[:10], 30), "reason": "<b>Old</b> jobs."}
    org.ship(adjust(bank, waivers=[waiver]).write({"src/old.py": "pickle\n"}))
    org.policy.constraints(forbids("unreleased", "x")).commit()

    for options in ([], ["--policy", "acme"], ["--policy", "acme=acme"]):
        done = org.audit("shop", "bank", "mail", *options)
        assert done.exit == 0
        assert standings(done) == {"shop": ["current"], "bank": ["current"], "mail": ["behind"]}
        assert [(each["rev"], each["checked"]) for each in done.json["policies"]] == [("v2", bool(options))]
    text = org.audit("shop", "bank", "mail", form="text").out
    assert "Behind acme v2: mail" in text and "bank waives acme/no-pickle in src/old.py" in text
    page = org.audit("shop", "bank", "mail", form="html").out
    assert "Who has waived what" in page and "<b>Old" not in page and "<b>excused</b>" in page
    assert "acme v1 (behind)" in org.audit("shop", "mail", form="csv").out
    assert standings(org.audit("mail", "--policy", "acme")) == {"mail": ["behind"]}


def test_the_source_shows_up_a_forged_copy_that_has_its_record(org):
    shop = org.project("shop")
    weaker = forbids("no-pickle", "zzz", revisions=[REVISION])
    for commit, why in [
        ("0" * 40, "has no commit 00000000"),
        (org.policy.git("rev-parse", "v2"), "its digest is not"),
    ]:
        forge(shop, weaker, commit=commit)
        org.ship(shop)
        done = org.audit("shop", "--policy", "acme")
        assert done.exit == 4 and standings(done) == {"shop": ["not genuine"]}
        assert why in done.json["projects"][0]["problems"][-1]


def test_a_copy_that_goes_by_a_later_tag_is_not_genuine(org):
    shop = org.project("shop")
    for path in (".adr/config.yaml", ".adr/extends/acme/policy-lock.json"):
        shop.write({path: shop.read(path).replace('"v1"', '"v2"')})
    org.ship(shop)
    assert (
        "that tag is on another commit"
        in org.audit("shop", "--policy", "acme").json["projects"][0]["problems"][0]
    )


def test_no_repository_is_dropped_from_the_view(org):
    org.project("shop").adr("archive")
    org.policy.git("clone", "-q", "--mirror", "../shop", "../shop.git")
    org.project("loner", rev=None)
    Sandbox(org.policy.root.parent / "silent").commit()
    done = org.audit("shop.git", "loner", "silent", "gone", "--policy", "acme", form="text")
    assert done.exit == 4
    assert "No evidence: silent, gone" in done.out and "Not under acme: loner" in done.out
    assert org.audit("shop.git", "--policy", "acme").exit == 0
    assert org.audit("shop.git", "--policy", "gone").exit == 2


def test_a_copy_of_a_folder_is_looked_for_in_the_sources_history(org):
    shop = Sandbox(org.policy.root.parent / "shop").write({"src/a.py": "a = 1\n"})
    adopt(shop, sources=[{"name": "acme", "path": "../acme"}])
    org.ship(shop)
    org.policy.constraints(forbids("later", "x")).commit()
    org.policy.git("tag", "v3")
    done = org.audit("shop", "--policy", "acme")
    assert done.exit == 0 and standings(done) == {"shop": ["behind"]}


def test_a_rule_that_a_project_keeps_out_of_force_is_a_lapse_and_a_policys_proposal_is_not(org):
    org.policy.write({"decisions/2.yaml": "{id: ADR-2, title: B, status: proposed}"})
    org.policy.write({"decisions/3.yaml": "{id: ADR-3, title: C, status: accepted}"})
    rules = forbids("a", "aaa"), forbids("b", "bbb", decision="ADR-2"), forbids("c", "ccc", decision="ADR-3")
    release(org.policy, "v3", *rules[:2])
    release(org.policy, "v4", *rules)
    shop = org.project("shop", "v3")
    org.ship(
        shop.write({"decisions/2.yaml": "{id: ADR-2, title: No, status: accepted, supersedes: acme/ADR-3}"})
    )
    assert org.audit("shop").exit == 0
    adopt(shop, "v4")
    org.ship(shop)
    done = org.audit("shop")
    held = {each["id"]: each["held"] for each in done.json["projects"][0]["constraints"]}
    assert done.exit == 1 and held == {"acme/a": True, "acme/c": False}


RETIRING = "{id: ADR-9, title: Enough, status: accepted, supersedes: %s}"


def with_a_second_decision(org):
    org.policy.write({"decisions/2.yaml": "{id: ADR-2, title: B, status: accepted}"})
    rules = forbids("a", "aaa"), forbids("b", "bbb", decision="ADR-2")
    release(org.policy, "v3", *rules)
    return rules


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_rule_that_the_policy_retires_is_no_lapse(org, is_deleted):
    rules = with_a_second_decision(org)
    shop, _ = org.project("shop", "v3"), org.project("mail", "v3")
    org.policy.write({"decisions/9.yaml": RETIRING % "ADR-2"})
    release(org.policy, "v4", *(rules[:1] if is_deleted else rules))
    adopt(shop, "v4")
    org.ship(org.ship(shop).write({"src/b.py": "bbb\n"}))
    done = org.audit("shop", "mail", "--policy", "acme", form="html")
    assert done.exit == 0 and "<b>retired</b>" in done.out
    assert "acme/b: held, loosened, retired by its policy (1 commit)" in org.audit("shop", form="text").out
    assert org.audit("shop", "--only", "acme/b").exit == 1


def test_a_rule_that_never_applied_is_not_said_to_have_held(org):
    release(org.policy, "v3", forbids("a", "aaa"), forbids("go", "bbb", applies_if="**/*.go"))
    org.project("shop", "v3")
    done = org.audit("shop", form="text")
    assert done.exit == 0 and "acme/go: nothing to check" in done.out and "acme/a: held" in done.out


def test_a_rule_that_is_lost_by_going_back_is_a_lapse(org):
    shop = org.project("shop", "v2")
    adopt(shop.write({"decisions/2.yaml": "{id: ADR-2, title: B, status: accepted, amends: acme/ADR-1}"}))
    org.ship(shop)
    assert org.audit("shop").exit == 1


def test_one_policy_does_not_retire_the_rule_of_another(org):
    with_a_second_decision(org)
    shop = Sandbox(org.policy.root.parent / "shop")
    shop.write({"src/a.py": "bbb\n", "own/decisions/9.yaml": RETIRING % "acme/ADR-2"})
    adopt(shop, sources=[{"name": "acme", "git": "../acme", "rev": "v3"}, {"name": "own", "path": "own"}])
    assert "own/ADR-9 supersedes acme/ADR-2" in " ".join(shop.validate().json["notices"])
    org.ship(shop)
    assert org.audit("shop").exit == 1
