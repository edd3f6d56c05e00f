"""Every recipe in the cookbook works as it is printed."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest
from cookbook_projects import BREAKS, PROJECTS

from adr_ledger.formats.yaml import read_documents
from adr_ledger.model.ledger import CHECK_TYPES

COOKBOOK = Path(__file__).parents[2] / "docs/cookbook"
# These judge a change, a program or a reviewer, or a file too large to print.
WITHOUT_EXAMPLES = {"changes", "command", "review", "size"}


class Recipe(NamedTuple):
    page: str
    heading: str
    text: str
    constraint: dict

    @property
    def id(self):
        return self.constraint["id"]

    @property
    def check_type(self):
        return self.constraint.get("check", {}).get("type")


def read_recipes():
    for page in sorted(COOKBOOK.glob("*.md")):
        if page.stem == "index":
            continue
        for section in page.read_text(encoding="utf-8").split("\n## ")[1:]:
            (text,) = re.findall(r"(?ms)^```yaml\n(.*?)^```", section)
            yield Recipe(page.stem, section.partition("\n")[0], text, read_documents(text)[0][0])


RECIPES = list(read_recipes())


def adopt(repo, recipe):
    """Paste the recipe into its page's project, and take the steps that its text asks for."""
    repo.write(PROJECTS[recipe.page])
    repo.write({"decisions/1.yaml": "id: ADR-0001\ntitle: A decision\nstatus: accepted\n"})
    repo.write({f"constraints/{recipe.id}.yaml": recipe.text})
    if recipe.constraint["kind"] == "tension":
        assert repo.adr("baseline", recipe.id).exit == 0
    if recipe.check_type == "review":
        repo.write({"me.pub": repo.adr("key", "show").out})
        assert repo.adr("key", "trust", "me.pub", "--role", "security").exit == 0
        assert repo.adr("attest", recipe.id).exit == 0
    if recipe.check_type == "changes":
        repo.commit()
        repo.write({"api/README.md": "# API\n", "CHANGELOG.md": "The API has a README.\n"})
        assert repo.validate("--base", "main").result(recipe.id)["verdict"] == "passed"
        repo.commit()
        return ["--base", "main"]
    return []


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.id)
def test_a_recipe_passes_on_a_clean_project_and_catches_a_break(repo, recipe):
    options = adopt(repo, recipe)

    clean = repo.validate(*options)
    result = clean.result(recipe.id)
    assert (clean.exit, result["verdict"]) in [(0, "passed"), (0, "steady")], result
    if recipe.constraint["kind"] == "hard" and recipe.check_type not in WITHOUT_EXAMPLES:
        assert set(recipe.constraint["examples"]) == {"bad", "good"}
        assert clean.json["coverage"]["proven"] == 1, result

    change = BREAKS[recipe.id]
    broken = repo.write(change.files).validate(*options)
    result = broken.result(recipe.id)
    assert (result["verdict"], broken.places(recipe.id)) == (change.verdict, change.places), result


@pytest.mark.parametrize("page", PROJECTS)
def test_the_recipes_of_a_page_work_in_one_ledger(repo, page):
    """Checks share what they read from a file, so one can trip another."""
    recipes = [recipe for recipe in RECIPES if recipe.page == page and recipe.check_type != "changes"]
    for recipe in recipes:
        adopt(repo, recipe)
    summary = repo.validate().json["summary"]
    assert summary["passed"] + summary["steady"] == len(recipes), summary


def test_each_recipe_has_its_own_id_and_break():
    assert sorted(recipe.id for recipe in RECIPES) == sorted(BREAKS)


def test_the_recipes_use_every_check_type_that_a_team_writes():
    assert {recipe.check_type for recipe in RECIPES} >= set(CHECK_TYPES) - {"guides"}


def test_the_index_links_to_every_recipe_by_its_heading():
    links = re.findall(r"\[([^]]+)\]\(([\w-]+)\.md#", (COOKBOOK / "index.md").read_text(encoding="utf-8"))
    assert set(links) == {(recipe.heading, recipe.page) for recipe in RECIPES}
