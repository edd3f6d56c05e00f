"""What one Gradle script or version catalog says by itself. `gradle_build.py` joins the files of a build."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from adr_ledger.source.manifests.base import EntryRole, ManifestDocument, ManifestEntry
from adr_ledger.source.manifests.gradle_syntax import (
    Token,
    Tokens,
    arguments,
    dotted_name,
    statements,
    tokenize,
    words_in,
)

# What may stand in a `dependencies` block and declares nothing.
_NO_DECLARATION = (
    "components|modules|attributesSchema|artifactTypes|registerTransform|include|exclude|"
    "println|logger|return|throw|error|check|require|assert|val|var|def|because"
)
_USUAL_CONFIGURATION = r"\w*(?:mplementation|[aA]pi|Only)"
_CONTROL_WORDS = ("if", "else", "for", "while", "when", "try", "catch", "finally", "switch")
_TAKES_A_BLOCK = "each|forEach|onEach|let|also|apply|run|with|constraints|dependencySet"
_WRAPPERS = ("testFixtures", "variantOf", "create", "listOf", "setOf", "arrayOf", "provider", "dependency")
_PLATFORMS = ("platform", "enforcedPlatform")
# Files, and parts of Gradle itself, which have no name to forbid.
_NAMELESS = r"(?:files|fileTree|gradleApi|gradleTestKit|gradleKotlinDsl|localGroovy|sourceSets|tasks)\b"
_BUILD_CONFIGURATION = (
    r"(?i)classpath|kapt.*|ksp.*|.*annotationProcessor|.*Plugins?|lint.*|errorprone|checkstyle|pmd"
)
_TEST_WORD = r"(?:^t|T)est(?:s|Fixtures)?(?:[A-Z]|$)|^developmentOnly$|^jmh"

_Name = tuple[EntryRole, str]


class _Place(NamedTuple):
    """Where in a script a statement stands."""

    path: tuple[str, ...] = ()  # the words that head the enclosing blocks
    owner: str = ""
    declares: bool = False  # it is in a `dependencies` block


def read_version_catalog(text: str) -> Iterator[ManifestEntry]:
    """Yield a catalog's libraries and plugins, and what each bundle holds. Each `key` is an accessor."""
    document = ManifestDocument(text, "toml")
    for table, prefix in (("libraries", ""), ("plugins", "plugins.")):
        for alias, value in document.table(table).items():
            if isinstance(value, dict):
                value = value.get("id") or value.get("module") or f"{value.get('group')}:{value.get('name')}"
            name = str(value).partition(":")[0] if table == "plugins" else _without_version(str(value))
            line = document.line(table, alias)
            yield ManifestEntry(name, line, ("managed",), key=_accessor(prefix + alias))
    for bundle in document.table("bundles"):
        line, key = document.line("bundles", bundle), _accessor(f"bundles.{bundle}")
        for alias in document.array("bundles", bundle):
            yield ManifestEntry(_accessor(str(alias)), line, (), "reference", key)


def read_gradle_script(text: str) -> Iterator[ManifestEntry]:
    """Yield a script's declarations, the values that it defines, and the other build code that it uses."""
    return _read_block(tokenize(text), _Place())


def _read_block(tokens: Tokens, place: _Place) -> Iterator[ManifestEntry]:
    for statement in statements(tokens):
        if place.path in (("plugins",), ("pluginManagement", "plugins")):
            yield from _entries(_plugin_names(statement), statement, ("build", "plugin"), place)
        elif place.declares:
            yield from _read_declaration(statement, place)
        else:
            yield from _read_statement(statement, place)


def _read_statement(statement: Tokens, place: _Place) -> Iterator[ManifestEntry]:
    """Read a statement outside any `dependencies` block."""
    name, rest = dotted_name(statement)
    line = statement[0].line
    if re.search(rf"(?:^|\.)dependencies\.(?:add|{_USUAL_CONFIGURATION})$", name) and rest:
        yield from _read_declaration(statement[2 * name.count(".") :], place)
    elif name.rpartition(".")[2] == "apply" and rest and rest[0].kind != "{":
        for key, value in _call_arguments(rest):
            if key == "from":
                words = words_in(value)
                path = next((word for word in words if ".gradle" in word), " ".join(words))
                yield ManifestEntry(path, line, (), "include", owner=place.owner)
            elif key in ("", "plugin") and value[0].kind == "text":
                yield from _entries([("package", value[0].value)], statement, ("build", "plugin"), place)
    elif "versionCatalogs" in place.path and name in ("from", "library"):
        yield from _catalog_settings(name, words_in(rest), line, place.path[-1])
    elif name and rest and rest[0].kind == "(":
        yield ManifestEntry(name.rpartition(".")[2], line, (), "call", owner=place.owner)
    yield from _definitions(statement, place)
    yield from _read_inner_blocks(statement, place)


def _read_inner_blocks(statement: Tokens, place: _Place) -> Iterator[ManifestEntry]:
    for index, token in enumerate(statement):
        if token.kind == "(":
            yield from _read_inner_blocks(token.inside, place)
        elif token.kind == "{":
            head = words_in(statement[max(0, index - 20) : index])
            owner = place.owner or _owner(statement[:index], head, place)
            if owner.endswith("()") and not place.owner:
                yield ManifestEntry(owner[:-2], token.line, (), "function")
            is_handler = "fun" in head and any("DependencyHandler" in word for word in head)
            declares = place.declares or head[-1:] == ["dependencies"] or is_handler
            yield from _plugin_class(token)
            yield from _read_block(token.inside, _Place((*place.path, *head), owner, declares))


def _owner(before: Tokens, head: list[str], place: _Place) -> str:
    """Return whom a block is for, if it is not the script's own project. See `ManifestEntry.owner`."""
    if "fun" in head and not place.path:
        names = [word.value for word, after in pairwise(before) if after.kind == "("]
        return f"{names[0]}()" if names else ""
    if "subprojects" in head or "allprojects" in head:
        return "*"
    if len(head) == 2 and head[0] == "project" and head[1].startswith(":"):
        return head[1]
    return ""


def _read_declaration(statement: Tokens, place: _Place) -> Iterator[ManifestEntry]:
    """Read a statement in a `dependencies` block."""
    while statement and statement[0].value in _CONTROL_WORDS:
        statement = statement[2:] if statement[1:] and statement[1].kind == "(" else statement[1:]
    if not statement:
        return
    name, rest = dotted_name(statement)
    if statement[0].kind == "text":  # Kotlin may give the configuration as a string
        name, rest = statement[0].value, statement[1:]
    configuration = name.rpartition(".")[2]
    # Loom's `include("g:a:1")` declares a dependency, and Shadow's `include(dependency(...))` only picks one.
    is_bundled = name == "include" and any(value[0].kind == "text" for _, value in _call_arguments(rest))
    declares_nothing = re.fullmatch(_NO_DECLARATION, name.partition(".")[0]) and not is_bundled
    if declares_nothing or any(each.kind == "=" for each in rest[:2]):
        yield from _definitions(statement, place)
        yield from _nested_declarations(rest, place)
        return
    has_block = any(token.kind == "{" for token in statement)
    is_loop = any(re.fullmatch(_TAKES_A_BLOCK, token.value) for token in statement if token.kind == "word")
    if has_block and (is_loop or not name) and not re.fullmatch(_USUAL_CONFIGURATION, name):
        yield from _read_inner_blocks(statement, place)
        return
    values = _call_arguments(rest)
    if configuration in ("add", "addProvider") and values:
        configuration = "".join(words_in(values.pop(0)[1])[-1:])
    names: list[_Name] = _names_in(values) if values else [("dynamic", name)]
    is_platform = bool(values) and dotted_name(values[0][1])[0].rpartition(".")[2] in _PLATFORMS
    yield from _entries(names, statement, _groups(configuration, place, is_platform), place)
    branch = next((index for index, token in enumerate(rest) if token.value == "else"), len(rest))
    yield from _nested_declarations([token for token in rest[:branch] if token.kind == "{"], place)
    yield from _read_declaration(rest[branch:], place)


def _nested_declarations(tokens: Tokens, place: _Place) -> Iterator[ManifestEntry]:
    """Yield the declarations inside another statement, as in `include(api("g:a:1"))` or a helper's block."""
    for index, token in enumerate(tokens):
        call = tokens[index : index + 2]
        is_member = index > 0 and tokens[index - 1].kind == "."
        is_named = token.kind == "word" and re.fullmatch(_USUAL_CONFIGURATION, token.value)
        if is_named and not is_member and call[-1].kind in ("(", "text"):
            yield from _read_declaration(call, place)
        yield from _nested_declarations(token.inside, place)


def _call_arguments(rest: Tokens) -> list[tuple[str, Tokens]]:
    """Return the arguments after a function's name, which Groovy may write without parentheses."""
    if rest and rest[0].kind == "(":
        return arguments(rest[0].inside)
    return [(key, value) for key, value in arguments(rest) if value[0].kind != "{"]


def _names_in(values: list[tuple[str, Tokens]]) -> list[_Name]:
    """Return what the arguments of a declaration stand for."""
    named = dict(values)
    if "name" in named:
        return [("package", f"{_text_of(named.get('group', ()))}:{_text_of(named['name'])}".lstrip(":"))]
    texts = [_text_of(value) for _, value in values[:2] if value[0].kind == "text"]
    if len(texts) == 2 and ":" not in texts[0] and "$" not in texts[0]:  # group, name and version
        return [("package", ":".join(texts))]
    return [name for key, value in values if not key for name in _names_of(value)]


def _names_of(value: Tokens) -> list[_Name]:
    """Return what one expression stands for."""
    if value[0].kind in ("[", "("):
        return _names_in(arguments(value[0].inside))
    if value[0].kind == "{":  # settings for the dependency before it
        return []
    if value[0].kind == "text":
        text = _text_of(value)
        if ":" in text:
            return [("package", _without_version(text))]
        whole = re.fullmatch(r"\$\{([\w.]+)\}(?::.*)?", text)
        return [("reference", whole[1])] if whole else [("dynamic", text)]

    name, rest = dotted_name(value)
    name = re.sub(r"^(?:(?:rootProject|project|ext|extra|dependencies)\.)+(?=\w)", "", name)
    name = re.sub(r"(?:\.get|\.asProvider)+$", "", name)
    inside = arguments(rest[0].inside) if rest and rest[0].kind in ("(", "[") else []
    if re.match(_NAMELESS, name) or (name == "project" and not inside):
        return []
    if name in (*_WRAPPERS, *_PLATFORMS) and inside:
        return _names_in(inside)
    if name.startswith("projects.") and not inside:
        return [("package", kebab_case(name.removeprefix("projects").replace(".", ":")))]
    if not inside:
        has_operator = any(token.kind not in ("(", ".", "word", "{", "!") for token in rest)
        if not name or name in _CONTROL_WORDS or has_operator:
            return [("dynamic", " ".join(words_in(value)))]
        return [("reference", name)]
    first = _text_of(dict(inside).get("path", inside[0][1]))
    if name == "project":
        return [("package", first if first.startswith(":") else f":{first}")]
    if name in ("kotlin", "embeddedKotlin"):
        return [("package", f"org.jetbrains.kotlin:kotlin-{first}")]
    if name in ("npm", "devNpm", "peerNpm", "optionalNpm"):
        return [("package", first)]
    if lookup := re.search(r"(?:^|\.)(?:find)?([lL]ibrary|[bB]undle)$", name):
        table = "libs.bundles" if lookup[1].lower() == "bundle" else "libs"
        return [("reference", _accessor(f"{table}.{first}"))]
    if rest[0].kind == "[":
        return [("reference", f"{name}.{first}")]
    return [("dynamic", f"{name}(...)")]


def _text_of(value: Tokens) -> str:
    """Return the text that an expression joins together, with `${name}` for each part that is computed."""
    text = ""
    for index, token in enumerate(value):
        if index and value[index - 1].kind != "+":
            continue
        if token.kind == "text":
            text += re.sub(r"\$([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)", r"${\1}", token.value)
        else:
            text += f"${{{dotted_name(value[index:])[0]}}}"
    return re.sub(r"\$\{[^}]*\}", lambda part: part[0].replace(":", " "), text)


def _plugin_names(statement: Tokens) -> list[_Name]:
    """Return the plugin that a statement of a `plugins` block applies, if any."""
    name, rest = dotted_name(statement)
    if not rest:
        return [("package", name)] if name else []
    argument = rest[0].inside if rest[0].kind == "(" else rest[:1]
    argument = [token for token in argument if token.kind != "\n"]
    if name not in ("id", "alias", "kotlin") or not argument:
        return []
    if argument[0].kind != "text":
        return _names_of(argument)
    return [("package", ("org.jetbrains.kotlin." if name == "kotlin" else "") + _text_of(argument))]


def _plugin_class(block: Token) -> Iterator[ManifestEntry]:
    """Yield the class of a plugin that a block registers, with the plugin's id as its `key`."""
    if any(token.value == "implementationClass" for token in block.inside):
        settings = {each[0].value: each[2:] for each in statements(block.inside) if each[2:]}
        if "id" in settings and "implementationClass" in settings:
            plugin = settings["id"]
            key = plugin[0].value
            if plugin[0].kind != "text":
                key = "".join(name for _, name in _names_of(plugin))
            yield ManifestEntry(_text_of(settings["implementationClass"]), block.line, (), "plugin", key)


def _catalog_settings(call: str, words: list[str], line: int, catalog: str) -> Iterator[ManifestEntry]:
    """Yield a catalog's file, or a library that `settings.gradle` adds to a catalog."""
    if call == "from" and words and words[-1].endswith(".toml"):
        yield ManifestEntry(words[-1], line, (), "catalog", catalog)
    elif call == "library" and words[1:]:
        name = _without_version(":".join(words[1:3]))
        yield ManifestEntry(name, line, (), key=_accessor(f"{catalog}.{words[0]}"))


def _definitions(statement: Tokens, place: _Place) -> Iterator[ManifestEntry]:
    """Yield what a statement assigns to a variable, or to the keys of a map."""
    equals = next((index for index, token in enumerate(statement) if token.kind in ("=", "+=")), 0)
    if equals and statement[equals + 1 :]:
        target = statement[:equals]
        if len(target) > 2 and target[-2].kind == ":":  # a type
            target = target[:-2]
        key = ".".join([*place.path, *words_in(target)])
        yield from _defined_values(key, statement[equals + 1 :])


def _defined_values(key: str, value: Tokens) -> Iterator[ManifestEntry]:
    items = arguments(value[0].inside) if value[0].kind == "[" else []
    if any(name for name, _ in items) and "name" not in dict(items):
        for name, item in items:
            yield from _defined_values(f"{key}.{name}", item)
    else:
        for role, name in _names_of(value):
            yield ManifestEntry(name, value[0].line, (), role, key)


def _entries(
    names: list[_Name], statement: Tokens, groups: tuple[str, ...], place: _Place
) -> Iterator[ManifestEntry]:
    if words_in(statement)[-2:] == ["apply", "false"]:
        groups = ("managed",)
    for role, name in names:
        yield ManifestEntry(name, statement[0].line, groups, role, owner=place.owner)


def _groups(configuration: str, place: _Place, is_platform: bool) -> tuple[str, ...]:
    """Return a declaration's standard group, its configuration, and any source set that it stands in."""
    source_sets = [word for word in place.path if re.fullmatch(r"[a-z]\w*(?:Main|Test)", word)]
    if is_platform or "constraints" in place.path or "dependencyManagement" in place.path:
        group = "managed"
    elif "buildscript" in place.path or re.fullmatch(_BUILD_CONFIGURATION, configuration):
        group = "build"
    elif "suites" in place.path or any(re.search(_TEST_WORD, word) for word in (configuration, *source_sets)):
        group = "dev"
    elif re.search(r"[cC]ompileOnly|^provided", configuration):
        group = "peer"
    else:
        group = "runtime"
    return (group, configuration, *source_sets)


def _without_version(coordinates: str) -> str:
    """Return `group:artifact` of `group:artifact:version`."""
    return ":".join(coordinates.split(":")[:2])


def _accessor(alias: str) -> str:
    """Return how a script writes the alias of a version catalog."""
    return re.sub(r"[-_]", ".", alias)


def kebab_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])[A-Z]", lambda letter: f"-{letter[0].lower()}", name)
