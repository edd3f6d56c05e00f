"""A first ledger: the starter packs, tried on today's code before anything is written."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.adopt import baselining, changing
from adr_ledger.adopt.packaged import packaged
from adr_ledger.adopt.schema_files import SCHEMAS_FOLDER, editor_header, schema_files
from adr_ledger.adopt.surveying import Tool
from adr_ledger.checks.scanner import Progress
from adr_ledger.ledger.editing import inline
from adr_ledger.model.ledger import CONFIG_PATHS, STATE_FOLDER, YAML_ENDINGS
from adr_ledger.model.run import Result
from adr_ledger.pipeline.judging import judge_all
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import write_all
from adr_ledger.tree.base import Tree, Unreadable
from adr_ledger.verdicts.baselines import Baseline, baseline_path

_NEXT_DOCUMENT = "---\n"
_NOT_EXAMINED = "{include: %s, exclude: '**/{node_modules,site-packages,dist,obj,target}'}"


class Start:
    """The files that `adr init` will write, none of which exists, and what it learned on the way."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.files: dict[str, bytes | None] = {}
        self.kept: list[Result] = []
        self.left_out: dict[str, str] = {}  # why, by the id of a starter constraint or decision
        if not any(changing.is_taken(project, path) for path in CONFIG_PATHS):
            self.add(CONFIG_PATHS[0], editor_header("config", CONFIG_PATHS[0]) + _config(project))
        self.ledger = (changing.over(project, self.files) if self.files else project).ledger
        self.is_first = not (self.ledger.constraints and project.tree.stored_under(SCHEMAS_FOLDER))
        self.files |= {p: data for p, data in schema_files().items() if not changing.is_taken(project, p)}

    def add(self, path: str, text: str) -> None:
        self.files[path] = text.encode()

    def add_packs(self, names: Sequence[str], progress: Progress) -> None:
        """Only the constraints that give evidence today are kept, and their findings become baselines."""
        packs = [pack for name in dict.fromkeys(names) if (pack := self._unless_there(read_pack(name)))]
        if not packs:
            return
        drafts = {path: data for pack in packs for path, data in self._files_of(pack).items()}
        trial = changing.after(self.project, self.files | drafts)
        constraints = [trial.ledger.constraints[name] for pack in packs for name in pack.constraints]
        # The real tree is judged, so that what is learned of its files serves the first run too.
        context = trial.context(progress=progress).over(self.project.tree)
        for name, result in judge_all(constraints, context, trial.today, lambda _: Baseline()).items():
            if result.verdict == "passed" or (
                result.verdict == "violated" and not baselining.why_not(result)
            ):
                self.kept.append(result)
            else:
                self.left_out[name] = _why_left_out(result)
        self.project.store.save()
        for pack in packs:
            if kept := {name: text for name, text in pack.constraints.items() if name not in self.left_out}:
                self.files |= self._files_of(pack._replace(constraints=kept))
        recordings = [baselining.recording_of(self.project, r) for r in self.kept if r.live_findings]
        self.files |= baselining.contents_of(self.project, recordings)

    def add_tool(self, tool: Tool) -> None:
        decision = packaged("templates/commands-decision.yaml")
        constraint = {"id": tool.name, "decision": _id_in(decision), "kind": "hard", "rule": tool.rule}
        text = "".join(f"{key}: {inline(value)}\n" for key, value in constraint.items())
        text += f"stages: [pre-push, ci]\nscope: {_NOT_EXAMINED % inline(tool.scope)}\ncheck:\n"
        text += "".join(f"  {key}: {inline(value)}\n" for key, value in tool.check.items())
        pack = Pack(_id_in(decision), decision, {tool.name: text})
        decision_file, constraint_file = self._files_of(pack, f"command-{tool.name}").items()
        self.files.update(
            [constraint_file] if pack.id in self.ledger.decisions else [decision_file, constraint_file]
        )

    def write(self) -> None:
        changing.after(self.project, self.files)
        write_all(self.project.root, self.files, new=True)

    def _unless_there(self, pack: "Pack") -> "Pack | None":
        if pack.id in self.ledger.decisions:
            return None
        if taken := [path for path in self._files_of(pack) if changing.is_taken(self.project, path)]:
            self.left_out[pack.id] = f"{taken[0]} exists"
            return None
        ids = {name.casefold() for name in self.ledger.constraints}
        for name in pack.constraints:
            if name in ids or changing.is_taken(self.project, baseline_path(name)):
                self.left_out[name] = "a constraint or a baseline of that name exists"
        return pack._replace(
            constraints={n: t for n, t in pack.constraints.items() if n not in self.left_out}
        )

    def _files_of(self, pack: "Pack", constraints_name: str | None = None) -> dict[str, bytes]:
        config = self.ledger.config
        decision_path = f"{config.decisions[0]}/{pack.id}.yaml"
        constraints_path = f"{config.constraints[0]}/{constraints_name or pack.id}.yaml"
        decision = pack.decision.replace(
            "status: accepted\n", f"status: accepted\ndate: {self.project.today}\n"
        )
        constraints = _NEXT_DOCUMENT.join(pack.constraints.values())
        return {
            decision_path: (editor_header("decision", decision_path) + decision).encode(),
            constraints_path: (editor_header("constraint", constraints_path) + constraints).encode(),
        }


class Pack(NamedTuple):
    """A pack's file is a decision and then its constraints. They stay text, to keep their comments."""

    id: str
    decision: str
    constraints: dict[str, str]


def read_pack(name: str) -> Pack:
    decision, *constraints = re.split(f"(?m)^{_NEXT_DOCUMENT}", packaged(f"packs/{name}.yaml"))
    return Pack(_id_in(decision), decision, {_id_in(text): text for text in constraints})


def _why_left_out(result: Result) -> str:
    if result.verdict == "vacuous" and (scope := result.constraint.scope):
        return f"nothing to examine in {', '.join(scope.include)}"
    return result.reason or baselining.why_not(result) or result.verdict


def _id_in(document: str) -> str:
    return document.partition("\n")[0].removeprefix("id: ")


def _config(project: Project) -> str:
    name = os.path.basename(project.root).strip()
    is_usable = name and name.isprintable() and len(name) <= 200
    lines = [f"project: {inline(name if is_usable else 'project')}  # its name in witnesses"]
    lines += ["keep_witnesses: 200  # older everyday runs are removed; take this line out to keep them all"]
    lines += [
        f"{folder}: {STATE_FOLDER}/{folder}  # since {folder} holds something else"
        for folder in ("decisions", "constraints")
        if _holds_something_else(project.tree, folder)
    ]
    return "".join(line + "\n" for line in lines)


def _holds_something_else(tree: Tree, folder: str) -> bool:
    """Such as pip's constraints or a package, which as the ledger's folder would be hidden from scopes."""
    paths = [path for path in tree.stored_under(folder) if not os.path.basename(path).startswith(".")]
    signs = r"""(?im)\b(kind["']?:\s*["']?(hard|tension)|status["']?:\s*["']?(accepted|proposed))"""
    for path in paths:
        try:
            if path.lower().endswith(YAML_ENDINGS) and re.search(signs, tree.text(path)):
                return False
        except Unreadable:
            continue
    return any(not path.lower().endswith(".md") for path in paths) or (bool(paths) and folder != "decisions")
