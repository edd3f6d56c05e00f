"""`layers`: no module imports one in a higher layer, or an independent sibling."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.layer_rule import (
    LayerOrder,
    LayersSpec,
    files_by_container,
    names_in_layers,
    restricted_names,
)
from adr_ledger.checks.languages.registry import import_requests, is_source
from adr_ledger.checks.languages.survey import GraphCheckType, ScopeGraphs
from adr_ledger.checks.scanner import Request
from adr_ledger.model.outcome import Finding, Outcome

if TYPE_CHECKING:
    from adr_ledger.model.moves import Moves

_LAYER_KEYS = ("layers", "unlayered", "optional")  # their names are relative to `within`, if there is one


class LayersCheckType(GraphCheckType[LayersSpec]):
    module_keys = ("ignore", "within", *_LAYER_KEYS)

    def run(self, job: Job[LayersSpec], context: Context) -> Outcome:
        spec = job.spec
        names = names_in_layers(spec["layers"])
        scope = ScopeGraphs(job, context, spec["within"] or names, names_are_own=True)
        findings: list[Finding] = []
        why_vacuous: str | None = "no file in its scope is in a layer that could break the order"
        inline: list[str] = []
        required: dict[tuple[str, str], str] = {}  # the full name of each layer in each container
        present: set[tuple[str, str]] = set()  # it is enough that one language has the layer
        for graph in scope.graphs:
            for container, paths in files_by_container(graph, spec).items():
                order = LayerOrder(graph, spec, container, paths)
                findings += order.violations()
                if spec["exhaustive"]:
                    findings += order.unlayered_children()
                if order.importers or spec["exhaustive"] or spec["optional"]:
                    why_vacuous = None
                for name in names:
                    if name not in spec["optional"] and (container, name) not in present:
                        pattern = order.pattern(name)
                        required[container, name] = pattern.text
                        if graph.modules.exists(pattern):
                            present.add((container, name))
                inline += order.inline_layers()
        if inline:
            why_vacuous = (
                f"`{inline[0]}` has no file of its own, so its imports cannot be told from its parent's"
            )
        missing = [name for name in spec["within"] if not scope.has_module(name)]
        missing += [full_name for layer, full_name in required.items() if layer not in present]
        return scope.outcome(findings, missing, why_vacuous)

    def plan(self, job: Job[LayersSpec]) -> list[Request]:
        """Ask for the imports of the files whose paths suggest that they are in a layer.

        This is a guess, since modules have no names until the tree is known. `run` asks for any others.
        """
        hints = []
        for name in restricted_names(job.spec["layers"]):
            word = re.split(r"[./:=]", name)[-1].partition("*")[0]
            hints.append(f"/{re.escape(word)}[/.]" if word else "")
        # An expression that is empty as a whole, as for a lone `*`, asks for nothing in advance.
        is_likely = re.compile("|".join(hints) or "(?!)").search
        likely = [path for path in job.paths if is_likely("/" + path)]
        return [(tuple(filter(is_source, job.paths)), ()), *import_requests(likely)]

    def renamed_value(self, spec: LayersSpec, keys: Sequence[str], text: str, moves: "Moves") -> str:
        if keys[0] not in _LAYER_KEYS or not spec["within"]:
            return super().renamed_value(spec, keys, text, moves)
        name = text.removeprefix("=")
        for container in spec["within"]:
            for separator in (".", "/", "::"):
                renamed = moves.module(container + separator + name)
                prefix = moves.module(container) + separator
                if renamed.startswith(prefix) and renamed != prefix + name:
                    return text.removesuffix(name) + renamed.removeprefix(prefix)
        return text


CHECK = LayersCheckType()
