"""Compares the hierarchy in the table of names with `__mro__`, on Django's sources.

    python benchmarks/against_django.py CHECKOUT

Django's own dependencies must be installed. Modules that cannot be imported, for lack of a database driver
for example, are left out. A pair is a class and one of Django's classes that it extends at any distance.
"""

import importlib
import sys
from pathlib import Path

from adr_ledger.repo.cache import Cache
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.source.languages.base import TrackedFiles
from adr_ledger.source.languages.python import PythonModules
from adr_ledger.source.languages.registry import import_requests
from adr_ledger.source.scanner import FactStore, Scanner
from adr_ledger.source.table.tables import table_of

APPS = ["admin", "auth", "contenttypes", "flatpages", "messages", "redirects", "sessions", "sites"]


def name_of(loaded):
    return f"{loaded.__module__}.{loaded.__qualname__}"


def loaded_class(symbol):
    """Return the class that a declaration became, or None if it cannot be reached."""
    try:
        found = importlib.import_module(symbol.namespace)
        for name in symbol.full_name.removeprefix(symbol.namespace + ".").split("."):
            found = getattr(found, name)
    except Exception:  # Django has errors of its own for a missing library
        return None
    return found if isinstance(found, type) and name_of(found) == symbol.full_name else None


def main(root):
    sys.path.insert(0, root)
    sys.dont_write_bytecode = True
    importlib.import_module("django.conf").settings.configure(
        INSTALLED_APPS=[f"django.contrib.{app}" for app in APPS]
    )
    importlib.import_module("django").setup()

    tree = WorkTree(root)
    sources = [path for path in tree.paths if path.startswith("django/") and path.endswith(".py")]
    files = TrackedFiles(Scanner(tree, FactStore(Cache(None))), import_requests)
    table = table_of(PythonModules(files, sources, frozenset()), sources, {})
    classes = pairs = 0
    wrong = {"invented": [], "missed, with a stop": [], "missed silently": []}
    for symbol in (each for path in sources for each in table.symbols(path) if each.kind == "class"):
        if loaded := loaded_class(symbol):
            real = {name_of(each) for each in loaded.__mro__[1:] if each.__module__.startswith("django.")}
            real.discard(symbol.full_name)  # `class A(namedtuple("A"))` has a base that Django never declares
            ancestors = [each for each, _ in table.ancestors(symbol)]
            ours = {each.name for each in ancestors if each.symbol and each.symbol.kind == "class"}
            stops = any(
                each.name in table.lost or (each.symbol and each.name not in ours) for each in ancestors
            )
            classes, pairs = classes + 1, pairs + len(real)
            wrong["invented"] += [(symbol.full_name, each) for each in sorted(ours - real)]
            missed = "missed, with a stop" if stops else "missed silently"
            wrong[missed] += [(symbol.full_name, each) for each in sorted(real - ours)]
    print(f"{classes:,} classes, {pairs:,} pairs")
    for title, found in wrong.items():
        print(f"{title}: {len(found)} in {len(dict(found))} classes", *found[:8], sep="\n    ")


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
