"""What the installed app does differently from a checkout. See docs/packaging.md."""

import os
import sys
from importlib import import_module

PATH_FLAGS = {"--add-to-path": True, "--remove-from-path": False}


def prepare_process() -> None:
    restore_environment()
    if sys.platform == "win32":
        # Helpers are started as the console program: the other would report errors in a dialog.
        folder = os.path.dirname(sys.executable)  # noqa: PTH120 (every helper pays for imports)
        sys.executable = rf"{folder}\deskhand.exe"
        if len(sys.argv) == 2 and sys.argv[1] in PATH_FLAGS:
            _change_user_path(folder, PATH_FLAGS[sys.argv[1]])
            sys.exit()


def restore_environment() -> None:
    """Or a program that we start, such as the user's office suite, would load our libraries.

    The loader has read its variable by now. Without PyInstaller's own, a helper sets it afresh.
    """
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original


def prepare_qt() -> None:
    """Show Qt where its plugins are. From source it knows."""
    if not getattr(sys, "frozen", False):
        return
    import_module("pyi_rth_pyside6")
    # The hook has also given Qt a qt.conf. These would reach, and crash, other Qt programs.
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        del os.environ[name]


def path_with(path: str, folder: str, wanted: bool) -> str:
    """A Windows PATH with `folder` in it once or not at all, and the rest as it was."""
    entries = path.split(";") if path else []
    others = [one for one in entries if one.rstrip("\\").casefold() != folder.casefold()]
    if wanted and others != entries:
        return path
    return ";".join([*others, folder] if wanted else others)


def _change_user_path(folder: str, wanted: bool) -> None:
    """For the installer, whose own strings end at 1,024 characters and would cut a long PATH."""
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            try:
                path, kind = winreg.QueryValueEx(key, "Path")
            except FileNotFoundError:
                path, kind = "", winreg.REG_EXPAND_SZ
            winreg.SetValueEx(key, "Path", 0, kind, path_with(path, folder, wanted))
