#!/usr/bin/env bash
# Build and test the Windows version on Debian 12, under Wine 8. It needs micromamba, uv and
#   apt-get install wine wine64 xvfb xauth nsis gcc-mingw-w64-x86-64-win32
#
#   wine.sh build          make dist/Deskhand-VERSION-windows-x64-setup.exe
#   wine.sh smoke          install that silently, try it, upgrade and uninstall
#   wine.sh test [WORDS…]  run pytest
#   wine.sh run PROGRAM…   run any Windows program
set -euo pipefail
cd "$(dirname "$0")/../.."
[[ -n ${DISPLAY:-} ]] || exec xvfb-run --auto-servernum --server-args="-screen 0 1400x900x24" "$0" "$@"

here=$PWD/build/wine
export WINEPREFIX=$here/prefix WINEARCH=win64 WINEDEBUG=-all
export WINEDLLOVERRIDES='mscoree,mshtml=;winedbg.exe=d;winemenubuilder.exe=d;ucrtbase=n,b'

make_prefix() {
  local system=$WINEPREFIX/drive_c/windows/system32 gcc=x86_64-w64-mingw32-gcc
  micromamba create -qy -p "$here/icu" --platform win-64 -c conda-forge icu=78
  wineboot --init
  wine winecfg -v win10
  # Two parts of Windows 10 that Wine 8 lacks: pydantic-core needs the first, and Qt the second.
  $gcc -shared -o "$system/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE p, SIZE_T n) { return SystemFunction036(p, n); }
C
  {
    echo EXPORTS
    x86_64-w64-mingw32-objdump -p "$here/icu/Library/bin/icuuc78.dll" |
      grep -oiE '\bucnv_\w+_78$' | sort -u | sed -E 's/(.*)_78/\1=icuuc78.&/'
  } >"$here/icuuc.def"
  # Wine's own C library lacks functions that numpy calls.
  cp "$here"/icu/Library/bin/{icuuc78,icudt78,ucrtbase}.dll "$system"
  $gcc -shared -o "$system/icuuc.dll" "$here/icuuc.def"
}

# make_python NAME GROUP: Windows' Python, with the locked dependencies and that group.
make_python() {
  local home=$here/$1
  if [[ ! -e $home/python.exe ]]; then
    micromamba create -qy -p "$home" --platform win-64 -c conda-forge python=3.12
    rm -rf "${home:?}"/{lib,bin,DLLs/_wmi.pyd} # Wine's WMI hangs `platform`
  fi
  uv export --quiet --frozen --no-default-groups --group "$2" --no-emit-project |
    uv pip install --quiet --target "$home/Lib/site-packages" --python-version 3.12 \
      --python-platform x86_64-pc-windows-msvc --only-binary :all: --requirements -
  # Wine 8 lacks this too, and shutil does without it.
  echo 'import _winapi; del _winapi.CopyFile2' >"$home/Lib/site-packages/sitecustomize.py"
  WINEPATH=$(winepath --windows "$home/Library/bin")
  export WINEPATH
}

# Python under Wine can't use a terminal or a file as its standard streams, but it can use pipes.
run() { : | wine "$@" 2>&1 | cat; }

mkdir -p "$here"
[[ -e $WINEPREFIX/drive_c/windows/system32/icuuc.dll ]] || make_prefix
action=${1:-}
shift || true
case $action in
  build)
    make_python building build
    run "$here/building/python.exe" packaging/build.py freeze
    python3 packaging/build.py pack --system windows "$@"
    ;;
  smoke) exec "$0" test tests/installed/test_windows.py "$@" ;;
  test)
    make_python testing dev
    uv pip install --quiet --target "$here/testing/Lib/site-packages" --no-deps --reinstall .
    run "$here/testing/python.exe" -m pytest "$@"
    ;;
  run) run "$@" ;;
  *) sed -n '2,8s/^# \?//p' "$0" >&2 && exit 2 ;;
esac
