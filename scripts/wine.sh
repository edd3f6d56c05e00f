#!/usr/bin/env bash
# Runs Windows Python in Wine with these arguments, and with this checkout on its import path.
# The first run builds what that needs, which takes a few minutes. CONTRIBUTING.md lists what to install.
set -euo pipefail
top="$(cd "$(dirname "$0")/.." && pwd)"
tools="${XDG_CACHE_HOME:-$HOME/.cache}/adr-ledger-wine"
python="$top/.venv/bin/python"
export WINEPREFIX="$tools/prefix" WINEDEBUG=-all
mkdir -p "$tools"

# Runs a function unless an earlier run finished it.
once() {
  [[ ! -e "$tools/$1.done" ]] || return 0
  (cd "$tools"; "$1") >&2
  touch "$tools/$1.done"
}

set_up_wine() {
  wine winecfg -v win10
  # Libraries written in Rust get random bytes from this function, which Wine 8 lacks.
  x86_64-w64-mingw32-gcc -shared -o prefix/drive_c/windows/system32/bcryptprimitives.dll -x c - << 'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
C
}

install_python() {
  rm -rf python
  micromamba create -q -y -p "$tools/python" --platform win-64 -c conda-forge python=3.11
}

# Laid out as Git for Windows is, with the shell of MSYS2, on which that is built.
install_git() {
  rm -rf Git source
  micromamba create -q -y -p "$tools/source/shell" --platform win-64 -c conda-forge m2-bash
  mkdir -p Git/cmd source/lists/partial
  cp -R source/shell/Library/usr/bin Git/bin
  cd source
  # Debian's source of git, through package lists of our own so that the system's stay as they are.
  # shellcheck disable=SC2016 # apt fills these in
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' | sort -u > sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-)
  apt+=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
  "${apt[@]}" update
  "${apt[@]}" source --download-only git
  tar -xf git_*.orig.tar.xz --one-top-level=git --strip-components=1
  for name in NTSecAPI Psapi tlHelp32; do # the letter case in which git asks for these
    echo "#include <${name,,}.h>" > "git/compat/$name.h"
  done
  sed -i '1i #undef DETECT_MSYS_TTY' git/compat/winansi.c # it reads a pipe's name, and Wine's have none
  make -s -C git -j "$(nproc)" git.exe uname_S=MINGW uname_R=3.0 MSYSTEM=MINGW64 CFLAGS='-O0 -w' \
    CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar RC='x86_64-w64-mingw32-windres -O coff' \
    NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 USE_LIBPCRE= USE_GETTEXT_SCHEME= LDFLAGS=-static
  cp git/git.exe ../Git/cmd/
}

install_libraries() {
  rm -rf libraries
  # pip reads markers for the system that it runs on, so what only Windows needs is named here.
  "$python" -m pip install -q --no-compile --target libraries --platform win_amd64 --python-version 3.11 \
    --only-binary :all: "$top" pytest hypothesis colorama tzdata
  rm -r libraries/adr_ledger
}

[[ "$tools/install_libraries.done" -nt "$top/pyproject.toml" ]] || rm -f "$tools/install_libraries.done"
once set_up_wine
once install_python
once install_git
once install_libraries

export WINEPATH="Z:$tools/Git/cmd;Z:$tools/python" PYTHONPATH="Z:$top/src;Z:$tools/libraries"
# Python in Wine takes only pipes for its standard streams.
: | wine "$tools/python/python.exe" "$@" 2>&1 | cat
