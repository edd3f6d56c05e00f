"""Starting a ledger: its config, the starter packs, which are first tried on today's code, and a workflow."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.authoring.baseline import recording_edits, recording_of, why_not_recordable
from adr_ledger.authoring.editing import (
    SCHEMAS_FOLDER,
    editor_header,
    path_exists,
    project_after,
    project_with_edits,
    read_resource,
    schema_files,
)
from adr_ledger.authoring.proposals.choose import Proposals, propose
from adr_ledger.authoring.survey import Tool
from adr_ledger.formats.text import path_text
from adr_ledger.ledger.writer import block_yaml, inline_yaml
from adr_ledger.model.ledger import CONFIG_PATHS, STATE_FOLDER, YAML_ENDINGS
from adr_ledger.model.results import Result
from adr_ledger.repo import git
from adr_ledger.repo.folders import work_tree_top
from adr_ledger.repo.transaction import write_all
from adr_ledger.repo.tree import OverlayTree, Tree
from adr_ledger.repo.work_tree import WorkTree, would_be_listed
from adr_ledger.run.baselines import Baseline, baseline_path
from adr_ledger.run.execution import judge_all
from adr_ledger.run.project import Project
from adr_ledger.source.scanner import Progress

_NEXT_DOCUMENT = "---\n"
_BUILT_FOLDERS = "**/{node_modules,site-packages,dist,obj,target}"
_AGENTS_PACK = "starter-agents"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_AGENTS_IGNORE = ".claude/.gitignore"

WORKFLOW_PATH = ".github/workflows/adr-ledger.yml"
PLACEHOLDER = "YOUR_ORG/adr-ledger@main"


class Pack(NamedTuple):
    """A starter decision and its constraints. They stay text, to keep their comments."""

    id: str
    decision: str
    constraints: dict[str, str]  # by id


class StarterLedger:
    """The new files that `adr init` will write, and how each starter constraint fared."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.files: dict[str, bytes | None] = {}
        self.kept: list[Result] = []
        self.left_out: dict[str, str] = {}  # the reason, by the id of a starter constraint or decision
        self.proposals = Proposals("", [], {})
        configured = project
        if not any(path_exists(project, path) for path in CONFIG_PATHS):
            self.files[CONFIG_PATHS[0]] = _starter_config(project).encode()
            configured = project_with_edits(project, self.files)
        self.ledger = configured.ledger
        # Whether `adr init` has not set this project up before.
        self.is_first = not (self.ledger.constraints and project.tree.stored_under(SCHEMAS_FOLDER))
        self.files |= {path: data for path, data in schema_files().items() if not path_exists(project, path)}

    def add_packs(self, names: Sequence[str], progress: Progress) -> None:
        """Add those constraints of the packs that give evidence today, with baselines for their findings."""
        packs = [self._without_clashes(read_pack(name)) for name in dict.fromkeys(names)]
        packs = [pack for pack in packs if pack.constraints]
        if not packs:
            return
        if any(pack.id == _AGENTS_PACK for pack in packs):
            self._ignore_local_settings()
        drafts = {path: data for pack in packs for path, data in self._files_of(pack).items()}
        trial = project_after(self.project, self.files | drafts)
        constraints = [trial.ledger.constraints[name] for pack in packs for name in pack.constraints]
        # The real tree is judged, so that the first run finds its files in the cache.
        context = trial.context(progress=progress).over(self._tree_after())
        for name, result in judge_all(constraints, context, trial.today, lambda _: Baseline()).items():
            fits_a_baseline = result.verdict == "violated" and not why_not_recordable(result)
            if result.has_verdict("passed", "empty") or fits_a_baseline:
                self.kept.append(result)
            else:
                self.left_out[name] = _why_left_out(result)
        self.project.store.save()
        for pack in map(self._without_left_out, packs):
            if pack.constraints:
                self.files |= self._files_of(pack)
        recordings = [recording_of(self.project, r) for r in self.kept if r.live_findings]
        self.files |= recording_edits(self.project, recordings)

    def add_proposals(self, progress: Progress) -> None:
        """Add the architecture that holds today, under a proposed decision."""
        self.proposals = propose(project_with_edits(self.project, self.files), progress)
        self.files |= self.proposals.files

    def add_tool(self, tool: Tool) -> None:
        """Add a constraint that runs a linter or the tests, and the decision that such constraints share."""
        decision = read_resource("templates/commands-decision.yaml")
        decision_id = _id_in(decision)
        text = block_yaml({"id": tool.name, "decision": decision_id, "kind": "hard", "rule": tool.rule})
        scope = inline_yaml({"include": tool.scope, "exclude": _BUILT_FOLDERS})
        text += f"stages: [pre-push, ci]\nscope: {scope}\n" + block_yaml({"check": tool.check})
        pack = Pack(decision_id, decision, {tool.name: text})
        decision_file, constraint_file = self._files_of(pack, f"command-{tool.name}").items()
        if decision_id not in self.ledger.decisions:
            self.files.update([decision_file])
        self.files.update([constraint_file])

    def write(self) -> None:
        """Write all the files, or raise AdrError and write none."""
        project_after(self.project, self.files)
        write_all(self.project.root, self.files, new=True)

    def _ignore_local_settings(self) -> None:
        """Have git ignore a person's own settings. Claude Code does so only in their global excludes."""
        has_ignore_file = path_exists(self.project, _AGENTS_IGNORE)
        if not has_ignore_file and would_be_listed(self.project.root, _LOCAL_SETTINGS):
            self.files[_AGENTS_IGNORE] = b"settings.local.json\n"

    def _tree_after(self) -> Tree:
        """Return the real tree, less the file that will be ignored from now on."""
        tree = self.project.tree
        is_untracked = isinstance(tree, WorkTree) and _LOCAL_SETTINGS in tree.listing.untracked
        if is_untracked and _AGENTS_IGNORE in self.files:
            return OverlayTree(tree, {_LOCAL_SETTINGS: None})
        return tree

    def _without_clashes(self, pack: Pack) -> Pack:
        """Leave out the constraints that the project already has, or whose files it has."""
        if pack.id in self.ledger.decisions:
            return pack._replace(constraints={})
        for path in self._files_of(pack):
            if path_exists(self.project, path):
                self.left_out[pack.id] = f"{path} exists"
                return pack._replace(constraints={})
        ids = {name.casefold() for name in self.ledger.constraints}
        for name in pack.constraints:
            if name in ids or path_exists(self.project, baseline_path(name)):
                self.left_out[name] = "a constraint or a baseline of that name exists"
        return self._without_left_out(pack)

    def _without_left_out(self, pack: Pack) -> Pack:
        kept = {name: text for name, text in pack.constraints.items() if name not in self.left_out}
        return pack._replace(constraints=kept)

    def _files_of(self, pack: Pack, constraints_name: str | None = None) -> dict[str, bytes]:
        """Return the decision's file and then the constraints' file, by path."""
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


def read_pack(name: str) -> Pack:
    """Read a pack's file, in which the decision is the first YAML document."""
    decision, *constraints = re.split(f"(?m)^{_NEXT_DOCUMENT}", read_resource(f"packs/{name}.yaml"))
    return Pack(_id_in(decision), decision, {_id_in(text): text for text in constraints})


def workflow_for(root: str) -> tuple[str, bytes]:
    """Return the folder that WORKFLOW_PATH belongs in, which may be above the root, and its content."""
    top = work_tree_top(root)
    below_top = os.path.relpath(root, top or root).replace(os.sep, "/")
    text = read_resource("templates/github-workflow.yml").replace(
        "root: .\n", f"root: {inline_yaml(below_top)}\n"
    )
    branch = _default_branch(root) if top else "main"
    return top or root, text.replace("branches: [main]", f"branches: {inline_yaml([branch])}").encode()


def _why_left_out(result: Result) -> str:
    scope = result.constraint.scope
    if result.verdict == "vacuous" and scope:
        return f"nothing to examine in {', '.join(scope.include)}"
    return result.reason or why_not_recordable(result) or result.verdict


def _id_in(document: str) -> str:
    return document.partition("\n")[0].removeprefix("id: ")


def _starter_config(project: Project) -> str:
    name = os.path.basename(project.root).strip()
    if not name or not name.isprintable() or len(name) > 200:
        name = "project"
    text = editor_header("config", CONFIG_PATHS[0])
    text += f"project: {inline_yaml(name)}  # its name in witnesses\n"
    text += "keep_witnesses: 200  # older everyday runs are removed; take this line out to keep them all\n"
    for folder in ("decisions", "constraints"):
        if _holds_something_else(project.tree, folder):
            text += f"{folder}: {STATE_FOLDER}/{folder}  # since {folder} holds something else\n"
    return text


def _holds_something_else(tree: Tree, folder: str) -> bool:
    """Return whether a folder has other files, such as pip's constraints, that scopes must still see."""
    paths = [path for path in tree.stored_under(folder) if not os.path.basename(path).startswith(".")]
    ledger_keys = r"""(?im)\b(kind["']?:\s*["']?(hard|tension)|status["']?:\s*["']?(accepted|proposed))"""
    for path in paths:
        if path.lower().endswith(YAML_ENDINGS) and re.search(ledger_keys, tree.text_or_none(path) or ""):
            return False
    if folder == "decisions":  # Records in Markdown can stay beside the ledger's decisions.
        return any(not path.lower().endswith(".md") for path in paths)
    return bool(paths)


def _default_branch(root: str) -> str:
    """Return the remote's default branch, or else a usual name, as a feature branch may be checked out."""
    usual = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk")
    listed = path_text(git.run(root, "for-each-ref", "--format=%(refname) %(symref)", *usual))
    targets = {line.split()[0]: line.split()[-1] for line in listed.splitlines()}
    for name in usual:
        if name in targets:
            return targets[name].removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")
    return path_text(git.run(root, "branch", "--show-current")).strip() or "main"
