"""The manifests of setuptools: setup.cfg, and setup.py as far as it shows without being run."""

import ast
import configparser
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator

from adr_ledger.source.manifests.base import ManifestEntry
from adr_ledger.source.manifests.python import requirement_name
from adr_ledger.source.manifests.setup_reads import FileReads, UnknownValue, called_name

_GROUP_BY_KEY = {"install_requires": "runtime", "setup_requires": "build", "tests_require": "dev"}
_EXTRAS = "extras_require"


def read_setup_cfg(text: str) -> Iterator[ManifestEntry]:
    """Yield the requirements, and the files that `file:` names."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:  # the latter for a continued key with no value
        raise ValueError(f"not an INI file: {str(error).splitlines()[0]}") from None
    lines = text.lower().split("\n")
    for section in filter(parser.has_section, ("options", f"options.{_EXTRAS}")):
        for key, value in parser.items(section):
            if section != "options":
                groups: tuple[str, ...] = ("optional", key)
            elif key.replace("-", "_") in _GROUP_BY_KEY:
                groups = (_GROUP_BY_KEY[key.replace("-", "_")],)
            else:
                continue
            line = _line_with(key, lines, _line_with(f"[{section}]", lines, 1))
            value = value or ""
            if value.strip().startswith("file:"):
                for path in value.partition(":")[2].split(","):
                    yield ManifestEntry(path.strip(), line, groups, "include")
                continue
            # On one line, a semicolon separates requirements, unless a marker follows it.
            for item in value.split("\n") if "\n" in value else re.split(r";(?![^;]*[\"'])", value):
                if item := item.partition("#")[0].strip():
                    line = _line_with(item.lower(), lines, line)
                    if item.startswith("%("):
                        yield ManifestEntry(item, line, groups, "dynamic")
                    elif name := requirement_name(item, line):
                        yield ManifestEntry(name, line, groups)


def _line_with(text: str, lines: list[str], start: int) -> int:
    """Return the number of the first line from `start` on that has the text outside a comment."""
    numbers = range(start, len(lines) + 1)
    return next((number for number in numbers if text in lines[number - 1].partition("#")[0]), start)


def read_setup_py(text: str) -> Iterator[ManifestEntry]:
    """Yield what each call of `setup` is given. The file is never run, so a computed value is `dynamic`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"not Python: {error}") from None
    script = _SetupScript(module)
    for call in script.setup_calls:
        for key, value in script.items(call):
            if key is None:
                yield _computed(value, ("runtime", "optional", "build", "dev"))
            elif key in _GROUP_BY_KEY:
                yield from script.requirements(value, (_GROUP_BY_KEY[key],))
            elif key == _EXTRAS:
                for extra, listed in script.items(value):
                    # An extra with only a marker for a name is always installed where the marker holds.
                    name = (extra or "?").partition(":")[0]
                    yield from script.requirements(listed, ("optional", name) if name else ("runtime",))


class _SetupScript:
    """The values that the expressions of a setup.py can have. A variable has all that it is ever given."""

    def __init__(self, module: ast.Module) -> None:
        self.values: dict[str, list[ast.expr]] = defaultdict(list)
        self.setup_calls: list[ast.Call] = []
        names_of_setup = {"setup"}
        assigned: set[ast.AST] = set()
        for node in ast.walk(module):
            if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self._assign(target, node.value)
                    assigned.add(target)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node not in assigned:
                self.values[node.id].append(ast.copy_location(UnknownValue(node), node))
            elif isinstance(node, ast.alias) and node.name == "setup":
                names_of_setup.add(node.asname or node.name)
            elif isinstance(node, ast.Call):
                if called_name(node.func) in names_of_setup:
                    self.setup_calls.append(node)
                elif isinstance(node.func, ast.Attribute):
                    self._call_method(node.func, node)
        self._reads = FileReads(module, self.values)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.values[target.id].append(value)
        elif isinstance(target, ast.Subscript):
            self._assign(target.value, ast.copy_location(ast.Dict([target.slice], [value]), value))

    def _call_method(self, method: ast.Attribute, call: ast.Call) -> None:
        """Record what a method such as `append` or `update` adds to a variable."""
        if method.attr in ("append", "extend", "insert", "add") and call.args:
            self._assign(method.value, call.args[-1])
        elif method.attr == "setdefault" and call.args[1:]:
            self._assign(ast.Subscript(method.value, call.args[0]), call.args[1])
        elif method.attr == "update":
            as_dict = ast.Call(ast.Name("dict"), call.args, call.keywords)
            self._assign(method.value, ast.copy_location(as_dict, call))

    def _leaves(self, start: ast.expr) -> Iterator[ast.expr]:
        """Yield the expressions that a value is made of, behind variables, lists, sums and conditions."""
        pending = [start]
        seen: set[str] = set()
        for node in pending:
            if isinstance(node, ast.Name) and node.id in self.values:
                if node.id not in seen:
                    seen.add(node.id)
                    pending += self.values[node.id]
            elif isinstance(node, ast.List | ast.Tuple | ast.Set):
                pending += node.elts
            elif isinstance(node, ast.Starred):
                pending.append(node.value)
            elif isinstance(node, ast.IfExp):
                pending += node.body, node.orelse
            elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and not _starts_as_text(node):
                pending += node.left, node.right
            else:
                yield node

    def items(self, mapping: ast.expr) -> Iterator[tuple[str | None, ast.expr]]:
        """Yield the keys and values of a mapping or of a call of `setup`. An unknown key is None."""
        pending = [mapping]
        seen: set[ast.expr] = set()
        for each in pending:
            for node in self._leaves(each):
                if node in seen:
                    continue
                seen.add(node)
                if isinstance(node, ast.Dict):
                    for key, value in zip(node.keys, node.values, strict=True):
                        if key is None:
                            pending.append(value)
                        else:
                            yield str(key.value) if isinstance(key, ast.Constant) else None, value
                elif isinstance(node, ast.Call) and self._takes_keywords(node):
                    pending += [*node.args, *(keyword.value for keyword in node.keywords if not keyword.arg)]
                    yield from ((keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg)
                else:
                    yield None, node

    def _takes_keywords(self, call: ast.Call) -> bool:
        return call in self.setup_calls or ast.unparse(call.func) == "dict"

    def requirements(self, value: ast.expr, groups: tuple[str, ...]) -> Iterator[ManifestEntry]:
        """Yield the requirements that a value lists, and the files that it reads them from."""
        for node in self._leaves(value):
            if isinstance(node, ast.Constant):
                for offset, item in enumerate(str(node.value or "").split("\n")):
                    line = min(node.lineno + offset, node.end_lineno or node.lineno)
                    if (item := item.partition(" #")[0].strip()) and (name := requirement_name(item, line)):
                        yield ManifestEntry(name, line, groups)
            elif named := re.match(r"([\w.-]+)\s*[<>=!~\[;@]", _starts_as_text(node)):  # a computed version
                yield ManifestEntry(named[1], node.lineno, groups)
            elif files := self._reads.files_behind(node):
                yield from (ManifestEntry(file, node.lineno, groups, "include") for file in files)
            else:
                yield _computed(node, groups)


def _starts_as_text(node: ast.expr) -> str:
    """Return the literal start of an expression that builds a text, or "" if it builds none."""
    while isinstance(node, ast.BinOp):
        node = node.left
    if isinstance(node, ast.JoinedStr) and node.values:
        node = node.values[0]
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "format":
        node = node.func.value
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _computed(node: ast.expr, groups: tuple[str, ...]) -> ManifestEntry:
    shown = node.value if isinstance(node, UnknownValue) else node
    return ManifestEntry(ast.unparse(shown)[:80], node.lineno, groups, "dynamic")
