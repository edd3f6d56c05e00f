"""Which requirements files a setup.py reads, as far as that shows without running it."""

import ast
import posixpath
from collections.abc import Iterator, Mapping, Sequence

# Methods and functions that give back the lines that they got, tidied or filtered.
_TIDYING_METHODS = {"read", "readlines", "decode", "splitlines", "split", "partition", "strip", "rstrip"}
_TIDYING_FUNCTIONS = {"list", "tuple", "set", "sorted", "str", "filter", "parse_requirements"}
_JOINS_PATHS = {"join", "Path", "abspath", "realpath", "normpath", "str"}
_MAX_STEPS = 2000

_Arguments = Mapping[str, str | None]  # the path in each parameter of the function that is being followed


class UnknownValue(ast.Await):
    """The value of a variable that no assignment shows, such as a loop's. It wraps the variable's name."""


class _NotKnown(Exception):
    """A value may hold something other than the lines of known files."""


class FileReads:
    """Follows a value back to the files whose lines it holds."""

    def __init__(self, module: ast.Module, values: Mapping[str, Sequence[ast.expr]]) -> None:
        """`values` has what each variable is given, with an `UnknownValue` where that is not known."""
        self._values = values
        self._functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
        # Scripts reuse names such as `f` and `line`, so each use is tied to its own `with` or `for`.
        self._bound: dict[ast.Name, ast.expr] = {}
        for node in ast.walk(module):
            for target, source in _bindings(node):
                for name in ast.walk(node):
                    if isinstance(name, ast.Name) and isinstance(target, ast.Name) and name.id == target.id:
                        self._bound[name] = source
        self._seen: set[tuple[ast.expr, str]] = set()
        self._steps = 0

    def files_behind(self, value: ast.expr) -> list[str]:
        """Return the files that make up all of a value, from the script's folder, or none if not known."""
        self._seen, self._steps = set(), 0
        try:
            return list(dict.fromkeys(self._files(value, {})))
        except (_NotKnown, RecursionError):
            return []

    def _files(self, node: ast.expr, arguments: _Arguments) -> Iterator[str]:
        if (node, repr(arguments)) in self._seen:
            return
        self._seen.add((node, repr(arguments)))
        self._count_step()
        parts: Sequence[ast.expr]
        match node:
            case ast.Call(ast.Name(name)) if name in self._functions:
                yield from self._returned(self._functions[name], node, arguments)
                return
            case ast.Call(
                ast.Name("open") | ast.Attribute(ast.Name("io" | "codecs"), "open"), [path, *_]
            ) | ast.Call(ast.Attribute(path, "open" | "read_text")):
                yield posixpath.normpath(self._path(path, arguments))
                return
            case ast.Call(ast.Attribute(inner, method)) if method in _TIDYING_METHODS:
                parts = [inner]
            case ast.Call(function, [*_, inner]) if called_name(function) in _TIDYING_FUNCTIONS:
                parts = [inner]
            case ast.Call(ast.Name("map"), [ast.Name("str") | ast.Attribute(ast.Name("str")), inner]):
                parts = [inner]
            case ast.ListComp(inner) | ast.GeneratorExp(inner) | ast.Subscript(inner) | UnknownValue(inner):
                parts = [inner]
            case ast.List(items):
                parts = items
            case ast.BinOp(left, ast.Add(), right):
                parts = [left, right]
            case ast.Name(name) if node in self._bound:
                assigned = [value for value in self._values[name] if not isinstance(value, UnknownValue)]
                parts = [self._bound[node], *assigned]
            case ast.Name(name) if isinstance(node.ctx, ast.Load) and self._values.get(name):
                parts = self._values[name]
            case _:
                raise _NotKnown
        for part in parts:
            yield from self._files(part, arguments)

    def _returned(self, function: ast.FunctionDef, call: ast.Call, outer: _Arguments) -> Iterator[str]:
        """Yield the files behind what a call of one of the script's own functions returns."""
        names = [parameter.arg for parameter in function.args.args]
        given = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
        given |= zip(names, call.args, strict=False)
        given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
        arguments: dict[str, str | None] = dict.fromkeys(names)
        for name, value in given.items():
            try:
                arguments[name] = self._path(value, outer)
            except _NotKnown:
                continue  # it matters only if a path is made of it
        for node in ast.walk(function):
            if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and node.value:
                yield from self._files(node.value, arguments)

    def _path(self, node: ast.expr, arguments: _Arguments) -> str:
        """Return the path that an expression builds."""
        self._count_step()
        parts: Sequence[ast.expr]
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name("__file__"):
                return "setup.py"
            case ast.Name(name) if name in arguments:
                if (path := arguments[name]) is None or self._values.get(name):
                    raise _NotKnown
                return path
            case ast.Name(name) if len(self._values.get(name, ())) == 1:
                parts = self._values[name]
            case ast.Attribute(inner, "parent") | ast.Call(
                ast.Name("dirname") | ast.Attribute(_, "dirname"), [inner]
            ):
                parts = [inner, ast.Constant("..")]
            case ast.Call(ast.Attribute(inner, "resolve" | "absolute" | "joinpath"), rest):
                parts = [inner, *rest]
            case ast.Call(function, [_, *_] as rest) if called_name(function) in _JOINS_PATHS:
                parts = rest
            case ast.BinOp(left, ast.Div(), right):
                parts = [left, right]
            case _:
                raise _NotKnown
        return posixpath.join(*(self._path(part, arguments) for part in parts))

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise _NotKnown


def _bindings(node: ast.AST) -> list[tuple[ast.expr | None, ast.expr]]:
    """Return the variables of a `with`, a loop or a comprehension, each with what it is taken from."""
    if isinstance(node, ast.With):
        return [(item.optional_vars, item.context_expr) for item in node.items]
    if isinstance(node, ast.For):
        return [(node.target, node.iter)]
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        return [(loop.target, loop.iter) for loop in node.generators]
    return []


def called_name(function: ast.expr) -> str:
    """Return what a called function is named, without the module or object before it."""
    return getattr(function, "attr", getattr(function, "id", ""))
