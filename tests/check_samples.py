"""One sample for each type of check. The contract test puts each through every feature of the tool."""

from collections.abc import Callable
from typing import NamedTuple

from forgery import key_pair


class Sample(NamedTuple):
    """A constraint, files that meet it, and one file's new content that breaks it.

    For a check that looks across files, choose an edit that is wrong only because of another file.
    """

    constraint: dict
    files: dict[str, str]
    path: str
    breaking: str
    # Only a type that does more than read files needs the rest.
    set_up: Callable = lambda repo: None
    options: tuple[str, ...] = ()  # what `adr validate` needs to run it
    verdict: str = "violated"
    hook_denies: bool = True
    takes_examples: bool = True
    takes_baseline: bool = True
    judged_at_base: bool = True
    fits_in_a_slice: bool = True
    can_be_rechecked: bool = True


def over(scope, **check):
    return {"scope": scope, "check": check}


def review(repo):
    key = key_pair(repo, "ana")
    assert repo.adr("key", "trust", key + ".pub", "--role", "security").exit == 0
    assert repo.adr("attest", "c", "--key", key).exit == 0


SOURCE = {"src/a.py": "a = 1\n"}
SHOP = {
    "src/shop/__init__.py": "",
    "src/shop/api.py": "import shop.domain\n",
    "src/shop/domain.py": "import shop.util\n",
    "src/shop/util.py": "a = 1\n",
}
NOT_ONLY_FILES = {"takes_examples": False, "takes_baseline": False, "judged_at_base": False}

SAMPLES = {
    "text": Sample(over("src", type="text", forbid="TODO"), SOURCE, "src/a.py", "# TODO\n"),
    "code": Sample(
        over("src", type="code", language="python", forbid="eval($$$)"), SOURCE, "src/a.py", "eval(a)\n"
    ),
    "files": Sample(over("src", type="files", forbid="**/*.pem"), SOURCE, "src/key.pem", "secret\n"),
    "size": Sample(over("src", type="size", max_lines=1), SOURCE, "src/a.py", "a\nb\nc\n"),
    "data": Sample(
        over("conf", type="data", schema="schema.json"),
        {"conf/app.json": '{"tls": true}', "schema.json": '{"required": ["tls"]}'},
        "conf/app.json",
        '{"ssl": true}',
    ),
    "values": Sample(
        over("src", type="values", each={"text": r"port (\d+)"}, not_in={"scope": "taken.json", "data": "$"}),
        {"src/a.py": "port 80\n", "taken.json": "[22]"},
        "src/a.py",
        "port 22\n",
    ),
    "dependencies": Sample(
        over("**/*.txt", type="dependencies", forbid="requests"),
        {"requirements.txt": "click\n"},
        "requirements.txt",
        "click\nrequests\n",
    ),
    "imports": Sample(
        over({"include": "src", "exclude": "**/store.py"}, type="imports", forbid="shop.db", transitive=True),
        SHOP | {"src/shop/db.py": "", "src/shop/store.py": "import shop.db\n"},
        "src/shop/util.py",
        "import shop.store\n",
    ),
    "layers": Sample(
        over("src", type="layers", within="shop", layers=["api", "domain"]),
        SHOP,
        "src/shop/util.py",
        "import shop.api\n",
    ),
    "cycles": Sample(over("src", type="cycles", among="shop"), SHOP, "src/shop/util.py", "import shop.api\n"),
    "symbols": Sample(
        over("src/shop/api.py", type="symbols", forbid={"extends": "shop.util.Entity"}),
        {
            "src/shop/__init__.py": "",
            "src/shop/api.py": "class View: ...\n",
            "src/shop/domain.py": "from shop.util import Entity\nclass Order(Entity): ...\n",
            "src/shop/util.py": "class Entity: ...\n",
        },
        "src/shop/api.py",
        "from shop import domain\nclass View(domain.Order): ...\n",
    ),
    "command": Sample(
        over("src", type="command", run="! grep -q TODO src/a.py"),
        SOURCE,
        "src/a.py",
        "# TODO\n",
        hook_denies=False,
        can_be_rechecked=False,
        **NOT_ONLY_FILES,
    ),
    "changes": Sample(
        over("src", type="changes", forbid="src/a.py"),
        SOURCE,
        "src/a.py",
        "a = 2\n",
        options=("--base", "main"),
        fits_in_a_slice=False,
        **NOT_ONLY_FILES,
    ),
    "review": Sample(
        over("src", type="review", by="security"),
        SOURCE,
        "src/a.py",
        "a = 2\n",
        set_up=review,
        verdict="unevaluable",
        hook_denies=False,
        **NOT_ONLY_FILES,
    ),
    "guides": Sample(
        {"check": {"type": "guides"}},
        {},
        "AGENTS.md",
        "No rules.\n",
        set_up=lambda repo: repo.adr("guide"),
        hook_denies=False,
        fits_in_a_slice=False,
        **NOT_ONLY_FILES,
    ),
}
