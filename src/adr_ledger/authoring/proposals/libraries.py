"""Candidates from the imports of outside code: a library that only one module uses."""

import re
from collections import defaultdict
from collections.abc import Iterator

from adr_ledger.authoring.proposals.candidates import Candidate, ProductCode, Wording, as_list
from adr_ledger.model.module_graph import ModuleGraph

_MIN_FILES = 3
# A library is what its module is for if this share of the module's files import it, or this many do.
_MIN_SHARE = 0.2
_MANY_FILES = 20
_GENERAL_PURPOSE = r"(?i)(^|\W)(utils?|commons?|collections|lodash|typing_extensions)$|^[$~#./]"
_MAX_SHARE = 0.5  # of the product's files. To be confined to most of them says nothing.
_MAX_LIBRARIES = 3  # in one rule


def confined_libraries(code: ProductCode) -> Iterator[Candidate]:
    """Yield, for each module, the libraries that several of its files import and no other file does."""
    graph = code.graph
    root = graph.main_package()
    everywhere = code.files_in(root)
    own_libraries = {_library_of(graph, module) for module in graph.modules.values()}
    users: dict[str, set[str]] = defaultdict(set)
    for each in graph.imports:
        if not each.is_own and not each.is_standard and graph.holds(root, each.importer):
            users[_library_of(graph, each.imported)].add(each.path)
    by_home = defaultdict(list)
    for library in sorted(users.keys() - own_libraries, key=lambda name: (-len(users[name]), name)):
        home = graph.common_parent(graph.modules[path] for path in users[library])
        if len(users[library]) >= _MIN_FILES and home != root and not re.search(_GENERAL_PURPOSE, library):
            by_home[home].append(library)
    for home, found in by_home.items():
        inside = set(code.files_in(home))
        enough = min(_MANY_FILES, _MIN_SHARE * len(inside))
        libraries = [name for name in found if len(users[name]) >= enough][:_MAX_LIBRARIES]
        if not libraries or len(inside) > _MAX_SHARE * len(everywhere):
            continue
        scope, own = code.scope(root), code.scope(home)["include"][0].rpartition("/**/")[0]
        others = [path for path in everywhere if path not in inside]
        if not own or any(path.startswith(f"{own}/") for path in others):
            continue  # No one folder is the module's.
        count = len({path for library in libraries for path in users[library]})
        rule = f"Only `{home}` imports {as_list(libraries)}."
        yield Candidate(
            "confined",
            libraries[0],
            count,
            f"{count:,} files there do, and none of the {len(others):,} others",
            scope | {"exclude": [own, *scope["exclude"]]},
            [Wording(rule, {"type": "imports", "forbid": libraries})],
            code.file_that_imports(graph.modules[max(others, key=lambda path: path.count("/"))], libraries),
        )


def _library_of(graph: ModuleGraph, module: str) -> str:
    """Return the start of a module's name that people would call its library."""
    segments = module.split(graph.separator)
    if graph.language == "go":
        length = 3 if segments[0] in ("github.com", "gitlab.com", "bitbucket.org", "golang.org") else 2
    elif graph.language in ("java", "kotlin"):
        length = 3 if segments[0] in ("org", "com", "io", "net") else 2
    elif graph.language == "csharp":
        length = 2 if segments[0] in ("Microsoft", "System", "Azure", "Google", "Amazon") else 1
    else:
        length = 2 if module.startswith("@") else 1
    return graph.separator.join(segments[:length])
