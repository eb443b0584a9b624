"""What every installer says about Deskhand, and where builds go."""

import platform
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path
from string import Template

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
ICONS = BUILD / "icons"

VERSION: str = runpy.run_path(str(ROOT / "agent_core" / "__init__.py"))["__version__"]
SUMMARY: str = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["description"]
IDENTIFIER = "app.deskhand.Deskhand"
THIS_SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
MACHINE = platform.machine().lower()
OLDEST_MACOS = "14.0"

# What "Open with" offers Deskhand for. The readers go by content, and take more than these.
FILE_TYPES = {
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "doc": "application/msword",
    "odt": "application/vnd.oasis.opendocument.text",
    "rtf": "application/rtf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "xlsm": "application/vnd.ms-excel.sheet.macroEnabled.12",
    "xlsb": "application/vnd.ms-excel.sheet.binary.macroEnabled.12",
    "xls": "application/vnd.ms-excel",
    "ods": "application/vnd.oasis.opendocument.spreadsheet",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "odp": "application/vnd.oasis.opendocument.presentation",
    "txt": "text/plain",
    "md": "text/markdown",
    "json": "application/json",
    "html": "text/html",
    "ipynb": "application/x-ipynb+json",
    "epub": "application/epub+zip",
    "eml": "message/rfc822",
    "msg": "application/vnd.ms-outlook",
    "zip": "application/zip",
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "heic": "image/heif",
    "tif": "image/tiff",
    "tiff": "image/tiff",
    "webp": "image/webp",
    "mp3": "audio/mpeg",
    "m4a": "audio/mp4",
    "wav": "audio/x-wav",
    "ogg": "audio/ogg",
    "flac": "audio/flac",
    "mp4": "video/mp4",
    "mov": "video/quicktime",
    "webm": "video/webm",
}


def frozen_folder(system: str) -> Path:
    return BUILD / system / ("Deskhand.app" if system == "macos" else "deskhand")


def filled(template: str, **values: object) -> str:
    """A file of this folder, with its `$placeholders` filled in."""
    known = {"version": VERSION, "summary": SUMMARY, "identifier": IDENTIFIER}
    return Template((HERE / template).read_text("utf-8")).substitute(known | values)


def run(*command: str | Path) -> None:
    if subprocess.call(command, cwd=ROOT):
        sys.exit(f"{Path(command[0]).name} failed; the cause is above.")


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in files_under(folder))
