"""The Windows installer. NSIS makes it, on Windows or on Linux."""

import os
import shutil
from pathlib import Path
from typing import Any

from project import BUILD, DIST, FILE_TYPES, HERE, ICONS, VERSION, frozen_folder, run, size_of

INSTALLER = DIST / f"Deskhand-{VERSION}-windows-x64-setup.exe"


def program_options(name: str) -> dict[str, Any]:
    """The description is what "Open with" and the task manager call the program."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")[:3]), 0)
    texts = {"FileDescription": "Deskhand", "ProductName": "Deskhand"}
    texts |= {"FileVersion": VERSION, "ProductVersion": VERSION, "OriginalFilename": f"{name}.exe"}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    version = info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language]
    )
    return {"icon": str(ICONS / "deskhand.ico"), "version": version}


def pack(quick: bool) -> list[Path]:
    app, types = frozen_folder("windows"), BUILD / "windows" / "file_types.nsh"
    types.write_text("".join(f'!insertmacro ${{EACH}} ".{suffix}"\n' for suffix in FILE_TYPES))
    values = {
        "VERSION": VERSION,
        "APP": app,
        "KILOBYTES": size_of(app) // 1024,
        "ICON": ICONS / "deskhand.ico",
        "FILE_TYPES": types,
        "INSTALLER": INSTALLER,
        "COMPRESSOR": "zlib" if quick else "lzma",
    }
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS", "makensis.exe")
    defines = [f"-D{name}={value}" for name, value in values.items()]
    script = HERE / "windows" / "installer.nsi"
    run(shutil.which("makensis") or usual, "-V2", "-WX", *defines, script)
    return [INSTALLER]
