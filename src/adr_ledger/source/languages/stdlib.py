"""The standard libraries, written out so that no verdict depends on what is installed."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every top-level module of Python 3.10 to 3.14.
PYTHON = _words("""
    __future__ __main__ _abc _aix_support _android_support _apple_support _ast _ast_unparse _asyncio _bisect
    _blake2 _bootsubprocess _bz2 _codecs _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr
    _codecs_tw _collections _collections_abc _colorize _compat_pickle _compression _contextvars _crypt _csv
    _ctypes _curses _curses_panel _datetime _dbm _decimal _elementtree _frozen_importlib
    _frozen_importlib_external _functools _gdbm _hashlib _heapq _hmac _imp _interpchannels _interpqueues
    _interpreters _io _ios_support _json _locale _lsprof _lzma _markupbase _md5 _msi _multibytecodec
    _multiprocessing _opcode _opcode_metadata _operator _osx_support _overlapped _pickle _posixshmem
    _posixsubprocess _py_abc _py_warnings _pydatetime _pydecimal _pyio _pylong _pyrepl _queue _random
    _remote_debugging _scproxy _sha1 _sha2 _sha256 _sha3 _sha512 _signal _sitebuiltins _socket _sqlite3 _sre
    _ssl _stat _statistics _string _strptime _struct _suggestions _symtable _sysconfig _thread
    _threading_local _tkinter _tokenize _tracemalloc _types _typeshed _typing _uuid _warnings _weakref
    _weakrefset _winapi _wmi _zoneinfo _zstd abc aifc annotationlib antigravity argparse array ast asynchat
    asyncio asyncore atexit audioop base64 bdb binascii binhex bisect builtins bz2 cProfile calendar cgi
    cgitb chunk cmath cmd code codecs codeop collections colorsys compileall compression concurrent
    configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm
    decimal difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp
    fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp
    gzip hashlib heapq hmac html http idlelib imaplib imghdr imp importlib inspect io ipaddress itertools
    json keyword lib2to3 linecache locale logging lzma mailbox mailcap marshal math mimetypes mmap
    modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode
    operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib
    posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri
    random re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil
    signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse
    ssl stat statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny
    tarfile telnetlib tempfile termios textwrap this threading time timeit tkinter token tokenize tomllib
    trace traceback tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uu uuid venv
    warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib
    zoneinfo
""")

# Those of Node's modules that need no `node:` before them.
NODE = _words("""
    assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
    domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring
    readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads
    zlib
""")

# The first segments of Go's packages.
GO = _words("""
    C archive bufio builtin bytes cmp compress container context crypto database debug embed encoding errors
    expvar flag fmt go hash html image index io iter log maps math mime net os path plugin reflect regexp
    runtime slices sort strconv strings structs sync syscall testing text time unicode unique unsafe weak
""")

# Java SE and the JDK. Other `javax` packages are libraries.
JAVA = _words("""
    java javax.accessibility javax.annotation.processing javax.crypto javax.imageio javax.lang.model
    javax.management javax.naming javax.net javax.print javax.rmi.ssl javax.script javax.security.auth
    javax.security.cert javax.security.sasl javax.smartcardio javax.sound javax.sql javax.swing javax.tools
    javax.transaction.xa javax.xml.XMLConstants javax.xml.catalog javax.xml.crypto javax.xml.datatype
    javax.xml.namespace javax.xml.parsers javax.xml.stream javax.xml.transform javax.xml.validation
    javax.xml.xpath jdk org.ietf.jgss org.w3c.dom org.xml.sax
""")

RUST = _words("alloc core proc_macro std test")

# What the SDK's implicit usings open, with those of web projects.
CSHARP_IMPLICIT = (
    "System",
    *(f"System.{name}" for name in ("Collections.Generic", "IO", "Linq", "Net.Http", "Net.Http.Json")),
    *(f"System.{name}" for name in ("Threading", "Threading.Tasks")),
    *(f"Microsoft.AspNetCore.{name}" for name in ("Builder", "Hosting", "Http", "Routing")),
    *(f"Microsoft.Extensions.{name}" for name in ("Configuration", "DependencyInjection", "Hosting")),
    "Microsoft.Extensions.Logging",
)
# The namespaces directly in `System`, which could otherwise be taken for its types.
CSHARP_NAMESPACES = frozenset(
    f"System.{name}"
    for name in _words("""
        Buffers Collections ComponentModel Configuration Data Diagnostics Drawing Dynamic Formats
        Globalization IO Linq Media Net Numerics Reflection Resources Runtime Security Text Threading
        Timers Transactions Web Windows Xml
    """)
)
