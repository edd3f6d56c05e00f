"""Lists what C#'s implicit usings bring into scope, from the XML docs of a .NET SDK's reference packs.

    python scripts/implicit_usings.py DOTNET_ROOT/packs > src/adr_ledger/source/table/implicit_usings.txt

Each line has a namespace, its types, and its extension methods, which end in `/`.
"""

import re
import sys
from pathlib import Path

from adr_ledger.source.languages.stdlib import CSHARP_IMPLICIT

MEMBER = re.compile(r'<member name="([TM]):([\w.`]+)')
HOLDS_EXTENSIONS = re.compile(r"Extensions$|^(Async|Parallel)?Enumerable$|^Queryable$")


def main(packs):
    types = {namespace: set() for namespace in CSHARP_IMPLICIT}
    extensions = {namespace: set() for namespace in CSHARP_IMPLICIT}
    ordinary = set()
    for path in Path(packs).glob("*.Ref/*/ref/*/*.xml"):
        for kind, name in MEMBER.findall(path.read_text(encoding="utf-8")):
            owner, _, last = re.sub(r"`+\d+", "", name).rpartition(".")
            namespace, _, holder = owner.rpartition(".")
            if kind == "T":
                types.get(owner, set()).add(last)
            elif HOLDS_EXTENSIONS.search(holder):
                extensions.get(namespace, set()).add(last)
            elif namespace in ("System", "System.Collections.Generic", "System.IO", "System.Text"):
                ordinary.add(last)
    for namespace in CSHARP_IMPLICIT:
        # A call of `Contains` does not show which namespace it needs.
        methods = [name + "/" for name in sorted(extensions[namespace] - ordinary) if name]
        print(namespace, *sorted(types[namespace]), *methods)


if __name__ == "__main__":
    main(sys.argv[1])
