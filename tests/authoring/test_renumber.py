import pytest


def decision(number, name):
    return {
        f"decisions/ADR-{number}-{name}.yaml": f"id: ADR-{number}  # {name}\ntitle: {name}\nstatus: accepted"
    }


def constraint(number, name):
    return {
        f"constraints/{name}.yaml": f"id: {name}\ndecision: ADR-{number}\nkind: hard\nrule: See ADR-{number}."
    }


def sources(repo):
    """The title of each constraint's decision."""
    listed = repo.adr("list", "--format", "json").json["decisions"]
    return {name: each["title"] for each in listed for name in each["constraints"]}


def two_branches(repo, numbers=(2,)):
    repo.commit()
    repo.git("branch", "topic")
    for branch in ("main", "topic"):
        repo.git("switch", "-q", branch)
        for number in numbers:
            repo.write(decision(number, f"{branch}{number}") | constraint(number, f"{branch}{number}"))
        repo.commit()


def test_references_and_the_file_name_follow(repo):
    repo.write(decision(2, "x") | constraint(2, "c"))
    repo.write(
        {"decisions/3.yaml": "id: ADR-3\ntitle: T\nstatus: accepted\namends: [ADR-1, ADR-2]  # both\n"}
    )
    assert repo.adr("renumber", "ADR-2").exit == 0
    assert repo.read("decisions/ADR-4-x.yaml").startswith("id: ADR-4  # x\n")
    assert "amends: [ADR-1, ADR-4]  # both" in repo.read("decisions/3.yaml")
    assert "See ADR-2." in repo.read("constraints/c.yaml") and sources(repo) == {"c": "x"}


@pytest.mark.parametrize("join", ["merge --no-edit main", "merge --no-commit main", "rebase main"])
@pytest.mark.parametrize("branch", ["main", "topic"])
def test_history_tells_whose_each_constraint_is(repo, join, branch):
    two_branches(repo)
    repo.git(*join.split())
    assert "adr renumber decisions/ADR-2-topic2.yaml" in repo.adr("renumber", "ADR-2").err
    assert repo.adr("renumber", f"ADR-2-{branch}2.yaml", cwd="decisions").exit == 0
    assert sources(repo) == {"main2": "main2", "topic2": "topic2"}


def test_several_doubled_ids_are_put_right_one_at_a_time(repo):
    two_branches(repo, (2, 3))
    repo.git("merge", "--no-edit", "main")
    assert [repo.adr("renumber", f"decisions/ADR-{n}-topic{n}.yaml").exit for n in (2, 3)] == [0, 0]
    assert all(name == title for name, title in sources(repo).items())


def test_without_history_it_asks_and_does_not_guess(repo):
    repo.write(decision(2, "a") | decision(2, "b") | constraint(2, "a") | constraint(2, "b")).commit()
    refused = repo.adr("renumber", "decisions/ADR-2-b.yaml")
    assert refused.exit == 2 and "--move" in refused.err and not repo.git("status", "--porcelain")
    assert repo.adr("renumber", "decisions/ADR-2-b.yaml", "--move", "b", "--leave", "a").exit == 0
    assert sources(repo) == {"a": "a", "b": "b"}


@pytest.mark.parametrize(
    "arguments", [["ADR-2", "adr-1"], ["ADR-2", ""], ["ADR-9"], ["ADR-2", "--move", "z"]]
)
def test_a_wrong_request_changes_nothing(repo, arguments):
    repo.write(decision(2, "x") | constraint(2, "c")).commit()
    assert repo.adr("renumber", *arguments).exit == 2
    assert not repo.git("status", "--porcelain")
