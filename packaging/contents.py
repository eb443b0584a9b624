"""What goes into the frozen app, and what stays out."""

import pkgutil
import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path, PurePath

from project import ROOT, files_under

Entry = tuple[str, str, str]
"""PyInstaller's: the name in the app, the source, and the kind."""

BUILD_TOOLS = {"altgraph", "macholib", "pefile", "pip", "pyinstaller", "setuptools", "wheel"}
BUILD_TOOLS |= {"pyinstaller-hooks-contrib", "pyinstaller_hooks_contrib"}

# Code that `run_python` is given may import any part of these.
PROMISED = {"bs4", "dateutil", "docx", "matplotlib", "mpl_toolkits", "numpy", "openpyxl", "pandas"}
PROMISED |= {"PIL", "pptx", "pylab", "pypdf", "scipy", "sklearn", "statsmodels", "tabulate"}
PROMISED |= {"trafilatura", "xlsxwriter"}
# These import their own parts by name, which PyInstaller can't follow.
LOADED_BY_NAME = {"anyio", "arro3", "ddgs", "keyring", "litellm", "rapidocr", "tiktoken_ext"}
LOADED_BY_NAME |= {"tzdata", "uvicorn", "youtube_transcript_api", "yt_dlp_ejs"}
LOADED_BY_NAME |= {"duckdb", "formulaic", "joblib", "narwhals", "patsy", "reportlab"}

_NO_PART_OF_THE_APP = re.compile(
    r"(^|\.)(tests?|conftest|__main__|_?_pyinstaller|sphinxext|f2py|distutils)(\.|$)"
    r"|^litellm\.proxy\.|^matplotlib\.(testing|backends\.(_?backend_(qt|tk|gtk|wx|mac)|qt_))"
)
# Python's own tests, its installers, and Tk.
_NOT_THE_LIBRARY = ("antigravity", "ensurepip", "idlelib", "lib2to3", "test", "this", "venv")
_TK = ("_tkinter", "tkinter", "turtle", "turtledemo")
_UNUSED_QT = ("OpenGL", "Qml", "Quick", "Test", "WebEngineCore", "WebEngineWidgets")
EXCLUDED = [
    *(*_NOT_THE_LIBRARY, *_TK, "pkg_resources", "PyInstaller", "setuptools"),
    *(f"PySide6.Qt{name}" for name in _UNUSED_QT),
    "matplotlib.backends.qt_compat",
    *(["xllamacpp"] if sys.platform == "linux" else []),  # engine.py builds its server
]

_CODE = re.compile(r"\.(py[cdix]?|pxd|pxi|so(\.\d+)*|dll|dylib|exe|[ch](pp)?|a|lib|typed)$")
_UNUSED_FILES = re.compile(
    r"(^|/)tests?/|^litellm/proxy/.*/|^numpy/(f2py|distutils)/"
    # Of Amazon's services, litellm calls only these.
    r"|^botocore/data/(?!bedrock|sagemaker-runtime|signin|sso|sts)[^/]+/"
    # Python's module has the runtime linked in. This copy is for programs in C.
    r"|(^|/)(lib)?onnxruntime\.(so|dll|[\d.]*dylib)|opencv_videoio_ffmpeg"
    # The font Dark Garden is under the GPL.
    r"|^reportlab/fonts/DarkGarden"
    # Qt Virtual Keyboard is under the GPL alone. Nothing is drawn with OpenGL.
    r"|(?i:virtualkeyboard)|Qt6?Pdf|qpdf\.|opengl32sw|Qt6EglFS|Qt6EglFs|Qt6WlShell"
    r"|/plugins/(egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations)/"
    r"|/plugins/(wayland-graphics-[\w-]+/|wayland-shell-integration/(?!libxdg))"
    r"|/plugins/platforms/(lib)?q(eglfs|linuxfb|minimal|vkkhr|vnc|direct2d)"
    r"|^PySide6/(Qt/)?translations/(?!qtbase_)"
)
# Other Linux libraries are the system's: an older copy of libstdc++ or GLib breaks its drivers
# and themes. These are often missing, or have another name outside Debian.
CARRIED_ON_LINUX = re.compile(r"lib(python|bz2|gomp|xcb-cursor)")


def libraries() -> list[Distribution]:
    """The build's environment holds the app's dependencies, the build tools, and nothing else."""
    found = distributions(path=[sysconfig.get_path("purelib")])
    kept = (one for one in found if one.name.lower() not in BUILD_TOOLS)
    return sorted(kept, key=lambda one: one.name.lower())


def modules() -> list[str]:
    """Helpers and commands are imported by name, so all of our own are listed too."""
    ours = [file for top in ("agent_core", "desktop") for file in (ROOT / top).rglob("*.py")]
    names = {_module_name(file.relative_to(ROOT)) for file in ours}
    for file in _installed_files():
        whole = file.parts[0].removesuffix(".py") in PROMISED | LOADED_BY_NAME
        if whole and file.suffix in (".py", ".so", ".pyd"):
            names.add(_module_name(file))
    names.update(_standard_library())
    return sorted(
        name
        for name in names
        if all(map(str.isidentifier, name.split("."))) and not _NO_PART_OF_THE_APP.search(name)
    )


def data() -> list[tuple[str, str]]:
    """Each file, with its folder in the app. Qt's are chosen by PyInstaller."""
    resources, site = ROOT / "resources", Path(sysconfig.get_path("purelib"))
    found = [
        (str(file), str("deskhand_resources" / file.parent.relative_to(resources)))
        for file in files_under(resources)
        if file.suffix != ".pyc"
    ]
    for file in _installed_files():
        is_qt = file.parts[0] in ("PySide6", "shiboken6")
        if not (is_qt or _CODE.search(file.name) or _UNUSED_FILES.search(file.as_posix())):
            found.append((str(site / file), str(file.parent)))
    return found


def pruned(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if _is_wanted(*entry)]


def _is_wanted(name: str, source: str, kind: str) -> bool:
    if _UNUSED_FILES.search(PurePath(source if kind == "SYMLINK" else name).as_posix()):
        return False
    if sys.platform == "linux" and kind == "BINARY" and source.startswith(("/lib", "/usr/lib")):
        return bool(CARRIED_ON_LINUX.match(name))
    return True


def _installed_files() -> Iterator[PurePath]:
    for library in libraries():
        yield from (PurePath(file) for file in library.files or () if file.parts[0] != "..")


def _standard_library() -> Iterator[str]:
    folder = Path(sysconfig.get_path("stdlib"))
    present = {module.name for module in pkgutil.iter_modules()}
    for name in (sys.stdlib_module_names & present) - {*EXCLUDED}:
        yield name
        yield from (_module_name(f.relative_to(folder)) for f in (folder / name).rglob("*.py"))


def _module_name(file: PurePath) -> str:
    return ".".join([*file.parent.parts, file.name.partition(".")[0]]).removesuffix(".__init__")
