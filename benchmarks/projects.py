"""A project on disk, with its rules as a ledger."""

import json
import shutil
import time
import tomllib
from pathlib import Path

from fetching import ADR_BIN, BENCH, environment, git, repository
from setups import SETUPS
from timing import Step

DECISION = "id: D1\ntitle: The rules that are timed\nstatus: accepted\n"


def constraint(name, check, **keys):
    return {"id": name, "decision": "D1", "kind": "hard", "rule": "A rule.", "check": check} | keys


def _rules(name):
    rules = tomllib.loads((Path(__file__).parent / f"rules/{name}.toml").read_text())
    return rules | {key: rules.get(key, "").splitlines() for key in ("text", "code", "imports")}


class Folder:
    """A git repository in which commands are timed."""

    def __init__(self, name, fill):
        self.name, self.root = name, repository(name, fill)
        self.home = BENCH / "home"
        self.env = environment(self.home)

    def write_ledger(self, constraints):
        """Write and commit a ledger as people write one: block YAML, twenty constraints to a file."""
        shutil.rmtree(self.root / "constraints", ignore_errors=True)
        self.write("decisions/1.yaml", DECISION)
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

    def bare_start(self):
        return self.step(ADR_BIN / "python", "-c", "pass")

    def forget(self):
        shutil.rmtree(self.home / ".cache", ignore_errors=True)
        shutil.rmtree(self.root / ".adr/witnesses", ignore_errors=True)


class Project(Folder):
    """One of `SETUPS`, with the rules of its language."""

    def __init__(self, name, setup=None):
        setup = setup or SETUPS[name]
        super().__init__(name, setup.fill)
        self.rules = rules = _rules(setup.rules)
        self.language, self.edited, self.parent = rules["language"], setup.edited, setup.parent
        separator = {"go": "/", "typescript": "/", "rust": "::"}.get(self.language, ".")
        self.layers = [setup.parent + separator + layer for layer in setup.layers.split()]
        self.globs = [f"*.{extension}" for extension in rules["extensions"]]
        self.text, self.code = rules["text"], rules["code"]
        if self.language != "python":
            self.text += _rules("shared")["text"]

    def sources(self):
        return sorted(file for glob in self.globs for file in self.root.rglob(glob))

    def numbered(self, kind, checks, **more):
        """Return a constraint on all the project's source for each of these checks of one type."""
        return [
            constraint(f"{kind}-{n}", {"type": kind} | keys, scope=self.globs, **more)
            for n, keys in enumerate(checks)
        ]

    def text_rules(self):
        return self.numbered("text", [{"forbid": pattern} for pattern in self.text])

    def code_rules(self):
        return self.numbered("code", [{"language": self.language, "forbid": each} for each in self.code])

    def layers_rule(self):
        return self.numbered("layers", [{"layers": self.layers}])

    def native_ledger(self):
        """Return the rules that the native stack also checks. Only Python has a peer for layers."""
        layers = self.layers_rule() if self.language == "python" else []
        return self.text_rules() + self.code_rules() + layers

    def whole_ledger(self):
        """Return about 40 rules in the mix that a team keeps, most of them about imports and symbols."""
        imports = [{"forbid": name} for name in self.rules["imports"]]
        return [
            *self.text_rules()[::5][:10],
            *self.code_rules()[::2],
            *self.numbered("imports", imports),
            *self.layers_rule(),
            *self.numbered("cycles", [{"among": self.parent}]),
            *self.numbered("symbols", self.rules["symbols"] + _rules("shared")["symbols"], allow_empty=True),
        ]

    def edit(self):
        line = "edited = {}\n" if self.language == "python" else "\n// edited {}\n"
        with open(self.root / self.edited, "a") as stream:
            stream.write(line.format(time.time_ns()))
