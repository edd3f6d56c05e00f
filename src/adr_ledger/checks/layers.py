"""`layers`: no module imports one in a higher layer, or an independent sibling."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.layer_rule import LayersSpec, run
from adr_ledger.checks.languages.names import all_members
from adr_ledger.checks.languages.registry import is_source, requests
from adr_ledger.checks.languages.survey import GraphCheckType
from adr_ledger.checks.scanner import Request
from adr_ledger.model.outcome import Outcome

if TYPE_CHECKING:
    from adr_ledger.model.moves import Moves

_LAYER_KEYS = ("layers", "unlayered", "optional")  # their names are relative to `within`, if there is one


class LayersCheckType(GraphCheckType[LayersSpec]):
    module_keys = ("ignore", "within", *_LAYER_KEYS)

    def run(self, job: Job[LayersSpec], context: Context) -> Outcome:
        return run(job, context)

    def plan(self, job: Job[LayersSpec]) -> list[Request]:
        """Ask for the imports of the files whose paths suggest that they are in a layer.

        This is a guess, since modules have no names until the tree is known. `run` asks for any others.
        """
        layers = job.spec["layers"]
        if not isinstance(layers[0], list):
            layers = layers[1:]  # the top layer may import anything, unless it has independent siblings
        hints = []
        for name in all_members(layers):
            word = re.split(r"[./:=]", name)[-1].partition("*")[0]
            hints.append(f"/{re.escape(word)}[/.]" if word else "")
        # An expression that is empty as a whole, as for a lone `*`, asks for nothing in advance.
        is_likely = re.compile("|".join(hints) or "(?!)").search
        likely = [path for path in job.paths if is_likely("/" + path)]
        return [(tuple(filter(is_source, job.paths)), ()), *requests(likely)]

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
