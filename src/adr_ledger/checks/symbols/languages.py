"""What the keys of a condition can mean in each language, and what its standard types extend."""

import builtins
from functools import cache
from typing import NamedTuple

from adr_ledger.source.families import extension_of
from adr_ledger.source.languages import stdlib


class Vocabulary(NamedTuple):
    """The values of `kind`, `visibility` and `is` that a language has, and the keys that it lacks."""

    name: str
    words: frozenset[str]
    lacks: tuple[str, ...] = ()
    hierarchy: str = ""  # see `standard_supertypes`
    standard_roots: frozenset[str] = frozenset()  # the top-level names of its standard library
    standard_modules: tuple[str, ...] = ()  # those in which the types of `hierarchy` are
    comment: str = r"//[^\n]*|/\*.*?(?:\*/|\Z)"


def _words(text: str) -> frozenset[str]:
    return frozenset(f"type method field public nested implicit {text}".split())


# Each line is a type and its direct subtypes. The last lines list the types that extend nothing.
_JVM = """
    Throwable: Exception Error
    Exception: RuntimeException IOException SQLException InterruptedException TimeoutException
    RuntimeException: IllegalArgumentException IllegalStateException UnsupportedOperationException
    RuntimeException: NullPointerException IndexOutOfBoundsException NoSuchElementException
    RuntimeException: UncheckedIOException SecurityException ArithmeticException ClassCastException
    IOException: FileNotFoundException EOFException
    Error: AssertionError LinkageError InternalError
    Iterable: Collection
    Collection: List Set Queue AbstractCollection MutableCollection
    List: AbstractList ArrayList LinkedList MutableList
    Set: AbstractSet HashSet LinkedHashSet TreeSet MutableSet
    Map: AbstractMap HashMap LinkedHashMap TreeMap ConcurrentHashMap MutableMap
    AutoCloseable: Closeable
    Closeable: InputStream OutputStream Reader Writer Socket ServerSocket URLClassLoader
    InputStream: FilterInputStream FileInputStream ByteArrayInputStream BufferedInputStream
    OutputStream: FilterOutputStream FileOutputStream ByteArrayOutputStream PrintStream
    Runnable: Thread TimerTask FutureTask
    Serializable: Throwable Number Enum String ArrayList LinkedList HashSet HashMap TreeMap TreeSet
    Number: Integer Long Short Byte Double Float
    Comparable: Enum String
    CharSequence: String
    : Object Any Record Cloneable Readable Appendable ClassLoader ThreadLocal Process Iterator Comparator
    : Annotation Lazy Sequence Boolean Character Class Void Int Unit Array
"""
_DOTNET = """
    Exception: SystemException ApplicationException AggregateException
    SystemException: ArgumentException InvalidOperationException NotSupportedException IOException
    SystemException: NotImplementedException FormatException TimeoutException UnauthorizedAccessException
    ArgumentException: ArgumentNullException ArgumentOutOfRangeException
    IEnumerable: ICollection IReadOnlyCollection IQueryable
    ICollection: IList ISet IDictionary
    IReadOnlyCollection: IReadOnlyList IReadOnlyDictionary
    IList: List Collection
    IReadOnlyList: List Collection
    IDictionary: Dictionary
    ISet: HashSet
    IDisposable: Stream TextReader TextWriter
    : Object Attribute EventArgs IEquatable IComparable IComparer IEqualityComparer IAsyncDisposable
"""
_SCRIPT = """
    Error: TypeError RangeError SyntaxError ReferenceError EvalError URIError AggregateError
    EventTarget: Node
    Node: Element
    Element: HTMLElement
    Event: CustomEvent
    : Object Array Map Set Promise EventEmitter
"""
_PYTHON = """
    Enum: IntEnum StrEnum Flag
    Flag: IntFlag
    int: IntEnum IntFlag bool
    str: StrEnum
    dict: OrderedDict defaultdict Counter TypedDict
    tuple: NamedTuple namedtuple
    type: ABCMeta EnumMeta EnumType
    Iterable: Collection Iterator
    Collection: Mapping Sequence Set
    Mapping: MutableMapping
    MutableMapping: UserDict
    Sequence: MutableSequence
    TestCase: IsolatedAsyncioTestCase
    : object list set frozenset float bytes ABC Generic Protocol
"""

_JDK = frozenset(("java", "javax", "kotlin")), ("java.lang", "java.util", "java.io", "kotlin")
_SYSTEM = ("System", "System.Collections", "System.Collections.Generic", "System.IO")
_PYTHON_MODULES = ("enum", "collections", "collections.abc", "unittest")

_CLASSES = "class constructor private static"
_JAVA_LIKE = f"{_CLASSES} interface enum protected abstract final"
JAVA = Vocabulary("Java", _words(f"{_JAVA_LIKE} record package annotation anonymous"), (), _JVM, *_JDK)
KOTLIN = Vocabulary(
    "Kotlin",
    _words(f"{_JAVA_LIKE} record function property internal async annotation anonymous"),
    (),
    _JVM,
    *_JDK,
)
CSHARP = Vocabulary(
    "C#",
    _words(f"{_JAVA_LIKE} record struct property internal async init"),
    (),
    _DOTNET,
    frozenset(["System"]),
    _SYSTEM,
)
TYPESCRIPT = Vocabulary(
    "TypeScript",
    _words(f"{_JAVA_LIKE} function property async anonymous"),
    (),
    _SCRIPT,
    frozenset(stdlib.NODE),
)
JAVASCRIPT = Vocabulary(
    "JavaScript",
    _words(f"{_CLASSES} function property async final anonymous"),
    (),
    _SCRIPT,
    frozenset(stdlib.NODE),
)
PYTHON = Vocabulary(
    "Python",
    _words(f"{_CLASSES} function property abstract async final"),
    (),
    _PYTHON,
    frozenset(stdlib.PYTHON),
    _PYTHON_MODULES,
    comment=r"#[^\n]*",
)
# A type of Go does not say which interfaces it implements.
GO = Vocabulary("Go", _words("struct interface function package abstract final"), ("extends", "annotated"))
RUST = Vocabulary(
    "Rust",
    _words("struct enum trait function private internal abstract static async final"),
    standard_roots=frozenset(stdlib.RUST),
)

_BY_EXTENSION = {
    ".java": JAVA,
    **dict.fromkeys((".kt", ".kts"), KOTLIN),
    **dict.fromkeys((".cs", ".razor", ".cshtml"), CSHARP),
    **dict.fromkeys((".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".astro"), TYPESCRIPT),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".mdx"), JAVASCRIPT),
    **dict.fromkeys((".py", ".pyi", ".pyw", ".ipynb"), PYTHON),
    ".go": GO,
    ".rs": RUST,
}


def vocabulary_of(path: str) -> Vocabulary | None:
    """Return the vocabulary of a source file, or None for a script, whose name does not tell it."""
    return _BY_EXTENSION.get(extension_of(path))


@cache
def standard_supertypes(language: Vocabulary) -> dict[str, list[str]]:
    """Return the direct supertypes of a language's common standard types, all by their simple names."""
    found: dict[str, list[str]] = {}
    for line in language.hierarchy.strip().splitlines():
        parent, _, children = line.strip().partition(":")
        found.setdefault(parent, [])
        for child in children.split():
            found.setdefault(child, []).extend(parent.split())
    if language is PYTHON:
        for name, value in vars(builtins).items():
            if isinstance(value, type) and issubclass(value, BaseException):
                found[name] = [base.__name__ for base in value.__bases__]
    return found
