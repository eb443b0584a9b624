# The frozen app, on every system. `python packaging/bootstrap.py build` runs this.
import os
import sys

sys.path.insert(0, SPECPATH)
# On Windows, PyInstaller imports every package, and litellm would then fetch its price list.
os.environ["LITELLM_OFFLINE_MODE"] = "true"

import contents
import for_macos
import for_windows
from project import HERE, ICONS, IDENTIFIER, ROOT, THIS_SYSTEM, VERSION

analysis = Analysis(
    [str(HERE / "launch.py")],
    pathex=[str(ROOT)],
    hiddenimports=contents.modules(),
    datas=contents.data(),
    excludes=contents.EXCLUDED,
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
    # python-docx and python-pptx find their templates through `parts/..`, so that has to exist.
    module_collection_mode=dict.fromkeys(("agent_core", "desktop", "docx", "pptx"), "pyc"),
)

# PyInstaller runs its start-up hooks in every process, and each helper is one. Qt's is left to
# `desktop.frozen`. Matplotlib's makes a folder that a killed helper would leave behind.
deferred = [script for script in analysis.scripts if script[0] == "pyi_rth_pyside6"]
dropped = ("pyi_rth_pyside6", "pyi_rth_mplconfig", "pyi_rth_multiprocessing")
scripts = [script for script in analysis.scripts if script[0] not in dropped]
archive = PYZ(analysis.pure, [(name, source, "PYMODULE") for name, source, _ in deferred])


def program(name, console):
    extras = {}
    if THIS_SYSTEM == "windows":
        extras = for_windows.program_options(name)
    # UTF-8 mode, since a frozen Python ignores the PYTHONUTF8 that the sandbox sets.
    options = [("X utf8", None, "OPTION")]
    return EXE(
        archive, scripts, options, exclude_binaries=True, name=name, console=console, **extras
    )


# On Windows a program either has a console or has none, so there are two, as with pythonw.
programs = [program("deskhand", console=THIS_SYSTEM != "macos")]
if THIS_SYSTEM == "windows":
    programs.append(program("deskhandw", console=False))
files = contents.pruned(analysis.binaries + analysis.datas)
folder = COLLECT(*programs, files, name="deskhand")

if THIS_SYSTEM == "macos":
    BUNDLE(
        folder,
        name="Deskhand.app",
        icon=str(ICONS / "deskhand.icns"),
        bundle_identifier=IDENTIFIER,
        version=VERSION,
        info_plist=for_macos.INFO,
    )
