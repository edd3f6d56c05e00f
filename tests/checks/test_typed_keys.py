"""The TypedDict of each check's keys agrees with its schema, and mypy holds the code to it."""

import subprocess
import sys
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

from adr_ledger.checks.registry import check_type
from adr_ledger.ledger.schema.base import MODELS
from adr_ledger.ledger.schema.checks import Limits
from adr_ledger.ledger.schema.constraint import CHECK_MODELS
from adr_ledger.ledger.schema.symbols_check import SymbolConditionModel
from adr_ledger.model.ledger import CHECK_TYPES


def keys_of(shape):
    """The type of each key that a model dumps, or that a TypedDict has."""
    if not is_typeddict(shape):
        # The limits of a count are applied around the type, which never reads them.
        keys = [key for key in shape.declared.values() if key.is_dumped and key.name not in Limits.declared]
        return {key.name: type_of(key.schema.core) for key in keys}
    # An optional key is one that other code sets, and that no ledger can write.
    return {key: hint for key, hint in get_type_hints(shape).items() if key not in shape.__optional_keys__}


def type_of(core):
    """The type of the values that one of pydantic-core's schemas lets through."""
    match core["type"]:
        case "function-before" | "function-after":
            return type_of(core["schema"])
        case "nullable":
            inner = type_of(core["schema"])
            return Any if inner is Any else inner | None
        case "list":
            return list[type_of(core["items_schema"])]
        case "dict":
            return dict[type_of(core["keys_schema"]), type_of(core["values_schema"])]
        case "literal":
            return Literal[*core["expected"]]
        case "definition-ref":
            return MODELS[core["schema_ref"]]
    return {"str": str, "int": int, "bool": bool, "any": Any, "function-plain": Any}[core["type"]]


def plain(annotation):
    """A type in a form that can be compared."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is SymbolConditionModel:  # it holds itself, and only the keys that were given are kept
        return plain(dict[str, Any])
    if origin in (Union, UnionType):
        return frozenset(map(plain, arguments))
    if origin is list:
        return ("list", plain(arguments[0]))
    if origin is dict:
        return ("dict", *map(plain, arguments))
    if origin is Literal:
        return ("one of", frozenset(arguments))
    if is_typeddict(annotation) or annotation in MODELS.values():
        return ("mapping", frozenset((key, plain(each)) for key, each in keys_of(annotation).items()))
    return annotation


def typed_dict_of(name):
    """The TypedDict that a type is generic in, with the items of any type variable filled in."""
    (base,) = type(check_type({"type": name})).__orig_bases__
    (spec,) = get_args(base)
    hints = keys_of(spec)
    for parent in getattr(spec, "__orig_bases__", ()):
        for key, hint in hints.items():
            if get_args(parent) and getattr(hint, "__parameters__", ()):
                hints[key] = hint[get_args(parent)]
    return hints


def test_every_schema_is_registered():
    assert set(CHECK_MODELS) == set(CHECK_TYPES)


@pytest.mark.parametrize("name", CHECK_TYPES)
def test_the_typed_dict_and_the_schema_have_the_same_keys_and_types(name):
    typed, validated = typed_dict_of(name), keys_of(CHECK_MODELS[name])
    assert typed.keys() == validated.keys()
    # A field with a validator of its own is declared as Any, and says nothing of its type.
    comparable = [key for key in typed if key != "type" and plain(validated[key]) not in (Any, ("list", Any))]
    assert {key: plain(typed[key]) for key in comparable} == {
        key: plain(validated[key]) for key in comparable
    }


MISTAKES = """\
from adr_ledger.checks.size import SizeSpec
from adr_ledger.model.ledger import Spec
from adr_ledger.model.results import Result

def read(size: SizeSpec, any_check: Spec, result: Result) -> None:
    print(size["max_bytes"], any_check["type"], result.verdict == "violated")
    print(size["max_bites"])  # mistake
    print(any_check["max_bytes"])  # mistake
    print(result.verdict == "violatd")  # mistake
    print(result.has_verdict("passed", "violatd"))  # mistake
"""


def test_mypy_rejects_a_mistyped_key_and_a_mistyped_verdict(tmp_path):
    file = tmp_path / "mistakes.py"
    file.write_text(MISTAKES)
    root = Path(__file__).parents[2]
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--cache-dir",
        tmp_path / "cache",
        "--follow-imports=silent",
        file,
    ]
    output = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    rejected = {
        int(line.split(": error")[0].rpartition(":")[2]) for line in output.splitlines() if ": error" in line
    }
    marked = {number for number, line in enumerate(MISTAKES.splitlines(), 1) if line.endswith("# mistake")}
    assert rejected == marked, output
