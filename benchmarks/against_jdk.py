"""Compares the table of names with the JDK's tools, on the JDK's own sources.

    unzip src.zip -d SOURCES 'java.base/*' 'java.sql/*'
    python benchmarks/against_jdk.py SOURCES

The sources must be those of the `java` on the path. An edge goes from one file to another file's type. It is
missed if `jdeps` has it and we do not. Class files lack inlined constants, source-only annotations and unused
imports, so an edge of ours is invented only if neither `jdeps` nor javac's attributed syntax trees have it.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from adr_ledger.repo.cache import Cache
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.source.languages.base import TrackedFiles
from adr_ledger.source.languages.registry import import_requests
from adr_ledger.source.scanner import FactStore, Scanner
from adr_ledger.source.table.model import TYPE_KINDS
from adr_ledger.source.table.modules import JvmModules

VISIBILITIES = {"public", "protected", "private"}
# What javac puts in class files of its own accord: for a class with no `extends`, an enum, a record, an
# annotation, `+` on strings, boxing, `assert`, `switch`, `try`, a lambda, a loop and a check for null.
SUPPLIED = re.compile(
    r"/java/lang/(Object|Enum|Record|annotation/Annotation|String|StringBuilder|Class|AssertionError|Throwable"
    r"|NoSuchFieldError|IncompatibleClassChangeError|Boolean|Byte|Character|Short|Integer|Long|Float|Double"
    r"|(invoke|runtime)/\w+)\.java|/java/util/(Iterator|Objects)\.java"
)
MODIFIERS = {"abstract", "static", "final"}


def output(*command, stdin=""):
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout


def show(title, wrong, total):
    print(f"{title}: {len(wrong):,} of {total:,} ({len(wrong) / total:.2%})")
    for each in sorted(wrong)[:: max(1, len(wrong) // 20)]:
        print("   ", *each)


def compare_edges(modules, root):
    def file_of(binary_name):
        return modules.index.get(binary_name.partition("$")[0], [None])[0]

    compiled, attributed = set(), set()
    for module in sorted({path.partition("/")[0] for path in modules.sources}):
        for user, used in re.findall(
            r"(?m)^ +(\S+) +-> (\S+)", output("jdeps", "-v", "-filter:none", "-m", module)
        ):
            compiled.add((file_of(user), file_of(used)))
        paths = "\n".join(f"{root}/{path}" for path in modules.sources if path.startswith(module + "/"))
        program = Path(__file__).with_name("Attributed.java")
        for line in output(
            "java", program, "--patch-module", f"{module}={root}/{module}", stdin=paths
        ).splitlines():
            path, used = line.removeprefix(f"{root}/").split(" ")
            attributed.add((path, file_of(used)))
    compiled = {(user, used) for user, used in compiled if user and used and user != used}
    ours = {(path, edge.files[0]) for path in modules.sources for edge in modules.edges(path) if edge.files}
    built = {user for user, _ in compiled}  # some sources are for other platforms
    ours = {(user, used) for user, used in ours if user != used and user in built}
    written = {(user, used) for user, used in compiled if not SUPPLIED.search(used)}
    show("missed, of all edges", compiled - ours, len(compiled))
    show("missed, but for the types that javac supplies", written - ours, len(written))
    show("invented", ours - compiled - attributed, len(ours))


def compare_declarations(modules):
    table = modules.table
    types = {}
    for path in modules.sources:
        for symbol in table.symbols(path):
            if symbol.kind in TYPE_KINDS and not symbol.is_local:
                top = symbol.outermost.full_name
                types[top + symbol.full_name.removeprefix(top).replace(".", "$")] = symbol
    names = sorted(types)
    listing = "".join(output("javap", "-p", *names[at : at + 1000]) for at in range(0, len(names), 1000))
    while "<" in listing:
        listing = re.sub(r"<[^<>]*>", "", listing)
    supertypes, headers, members, member_count = [], [], [], 0
    for words, name, rest, body in re.findall(
        r"(?ms)^([\w ]*?)(?:class|interface) (\S+)([^{\n]*)\{$(.*?)^\}", listing
    ):
        symbol = types[name]
        implied = {
            "java.lang.Object",
            "java.lang.Enum",
            "java.lang.Record",
            "java.lang.annotation.Annotation",
        }
        theirs = set(re.findall(r"\w+\.[\w.]+", rest.replace("$", "."))) - implied
        ours = [each.full_names for each in table.supertypes(symbol) if each.name not in implied]
        if len(theirs) != len(ours) or any(theirs.isdisjoint(names) for names in ours):
            supertypes.append((name, *theirs))
        # A nested type's own flags lack `static`, `private` and `protected`.
        has_flags = symbol.outermost is symbol and symbol.kind != "interface"
        if has_flags and set(words.split()) & (VISIBILITIES | MODIFIERS) != flags(symbol):
            headers.append((name, words))
        compiled = defaultdict(list)
        for before, member in re.findall(r"(?m)^  (.*?)([\w.$]+)(?:\(.*)?;$", body):
            compiled[re.split(r"[.$]", member)[-1] if "." in member else member].append(
                set(before.split()) & (VISIBILITIES | MODIFIERS)
            )
        for member in symbol.members:
            if member.kind not in TYPE_KINDS:
                member_count += 1
                if flags(member) not in compiled[member.name]:
                    members.append((member.full_name, *sorted(flags(member))))
    show("types with other supertypes", supertypes, len(types))
    show("top-level types with another visibility or modifiers", headers, len(modules.table.top_level))
    show("members with another visibility or modifiers", members, member_count)


def flags(symbol):
    return {symbol.declared.visibility, *symbol.declared.modifiers} & (VISIBILITIES | MODIFIERS)


def main(root):
    tree = WorkTree(root)
    sources = [path for path in tree.paths if path.endswith(".java") and not path.endswith("-info.java")]
    files = TrackedFiles(Scanner(tree, FactStore(Cache(None))), import_requests)
    files.load(sources)
    modules = JvmModules(files, sources, frozenset())
    print(f"{len(sources):,} files, {sum(map(files.is_partial, sources))} read in part")
    compare_edges(modules, root)
    compare_declarations(modules)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
