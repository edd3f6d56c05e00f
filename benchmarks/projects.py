"""The projects that are timed, each with its rules as a ledger."""

import itertools
import json
import shutil
import time
from pathlib import Path

from fetching import ADR_BIN, BENCH, environment, git, repository, unpack_wheel
from timing import Step

RULES = json.loads((Path(__file__).parent / "rules.json").read_text())

# The rule set, the layers (highest first) and the file that is edited. SQLAlchemy has rules of its own.
SETUPS = {
    "small": ("common", ["shop.api", "shop.domain"], "shop/domain/m0.py"),
    "django": ("common", ["django.contrib", "django.db", "django.utils"], "django/utils/text.py"),
    "homeassistant": (
        "common",
        ["homeassistant.components", "homeassistant.helpers", "homeassistant.util"],
        "homeassistant/util/dt.py",
    ),
    "sqlalchemy": (
        "other",
        ["sqlalchemy.orm", "sqlalchemy.sql", "sqlalchemy.util"],
        "sqlalchemy/util/queue.py",
    ),
}
# By rule set, a line that one of its code rules forbids.
FORBIDDEN = {"common": "value = eval(text)\n", "other": "lock = threading.Lock()\n"}
_edits = itertools.count()


def constraint(name, check, **keys):
    return {
        "id": name,
        "decision": "D1",
        "kind": "hard",
        "rule": "A rule.",
        "scope": "*.py",
        "check": check,
    } | keys


class Project:
    def __init__(self, name, root=None, like=None):
        rule_set, self.layers, self.edited = SETUPS[like or name]
        self.name, self.text, self.code = name, RULES[rule_set]["text"], RULES[rule_set]["code"]
        self.forbidden = FORBIDDEN[rule_set]
        self.root = root or repository(
            name, _fill_small if name == "small" else lambda r: unpack_wheel(name, r)
        )
        self.home = BENCH / "home"
        self.env = environment(self.home)

    def constraints(self):
        return [
            *(constraint(f"text-{n}", {"type": "text", "forbid": p}) for n, p in enumerate(self.text)),
            *(
                constraint(f"code-{n}", {"type": "code", "language": "python", "forbid": p})
                for n, p in enumerate(self.code)
            ),
            constraint("layers", {"type": "layers", "layers": self.layers}),
        ]

    def write_ledger(self, constraints):
        """As people write one: block YAML, twenty constraints to a file."""
        shutil.rmtree(self.root / "constraints", ignore_errors=True)
        self.write("decisions/1.yaml", "id: D1\ntitle: The rules that are timed\nstatus: accepted\n")
        for start in range(0, len(constraints), 20):
            entries = (
                "- " + "  ".join(f"{k}: {json.dumps(v)}\n" for k, v in c.items())
                for c in constraints[start : start + 20]
            )
            self.write(f"constraints/{start:05}.yaml", "".join(entries))
        git(self.root, "add", "decisions", "constraints")
        git(self.root, "commit", "-qm", "ledger", "--allow-empty")
        time.sleep(0.1)  # the cache does not trust a file that is as new as the run

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def step(self, *argv, **options):
        return Step(list(map(str, argv)), self.root, self.env, **options)

    def adr(self, *args, **options):
        return self.step(ADR_BIN / "adr", *args, **options)

    def forget(self):
        shutil.rmtree(self.home / ".cache", ignore_errors=True)
        shutil.rmtree(self.root / ".adr/witnesses", ignore_errors=True)

    def edit(self):
        with open(self.root / self.edited, "a") as stream:
            stream.write(f"edited_{next(_edits)} = {time.time_ns()}\n")


def _fill_small(root):
    for name in [
        "__init__",
        "api/__init__",
        "domain/__init__",
        *(f"api/m{n}" for n in range(3)),
        *(f"domain/m{n}" for n in range(4)),
    ]:
        (path := root / f"shop/{name}.py").parent.mkdir(parents=True, exist_ok=True)
        body = "".join(
            f"\n\ndef total_{n}(cart):\n    return sum(line.price for line in cart) + {n}\n"
            for n in range(25)
        )
        path.write_text("import os\n" + body + "print(os.getenv('X'))\n" * name.endswith("m1"))
