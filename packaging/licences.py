"""The licences of all that the frozen app carries, as a folder in it."""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import Distribution, distribution
from pathlib import Path

from contents import CARRIED_ON_LINUX, libraries
from project import HERE, files_under, filled

_NOTICE = re.compile(r"licen[cs]e|copying|copyright|notice|authors", re.IGNORECASE)
_NOT_A_TEXT = re.compile(r"\.(py[ci]?|json|gz|html|so|pyd)$")
_NATIVE = re.compile(r"\.(so(\.\d+)*|dll|dylib)$", re.IGNORECASE)


def folder_in(app: Path) -> Path:
    return app / ("Contents/Resources/licences" if app.suffix == ".app" else "licences")


def write(app: Path) -> None:
    target = folder_in(app)
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(HERE / "licences" / "texts", target / "texts")
    listed = [*libraries(), distribution("pyinstaller")]  # whose bootloader is the program
    for library in listed:
        _copy_notices(library, target / library.name)
    _copy_pythons(target / "Python")
    if sys.platform == "linux":
        _copy_debians(app, target)
    packages = "\n".join(f"{one.name} {one.version}: {terms_of(one)}" for one in listed)
    native = "\n".join(_native_libraries(app))
    text = filled("licences/README.txt", packages=packages, native=native)
    (target / "README.txt").write_text(text, encoding="utf-8")


def terms_of(library: Distribution) -> str:
    about = library.metadata
    classes = about.get_all("Classifier") or []
    classified = ", ".join(one.rpartition(" :: ")[2] for one in classes if "License ::" in one)
    stated = (about.get_all("License-Expression") or about.get_all("License") or [""])[0]
    # Some put the whole text where its name belongs.
    return (stated if len(stated) < 100 else "") or classified or "see its folder"


def _copy_notices(library: Distribution, target: Path) -> None:
    """With its metadata, which names the authors and the source where it brings no other file."""
    for file in library.files or ():
        is_notice = _NOTICE.search(file.name) or "licenses" in file.parts or file.name == "METADATA"
        is_wanted = (is_notice and not _NOT_A_TEXT.search(file.name)) or "sboms" in file.parts
        if is_wanted and file.parts[0] != "..":
            copy = target.joinpath(*(file.parts[1:] or file.parts))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(str(file.locate()), copy)


def _copy_pythons(target: Path) -> None:
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    found = [file for folder in folders for file in folder.glob("LICENSE*.txt")]
    if not found:
        sys.exit(f"Python's LICENSE.txt is not in {folders[0]}. Build with a Python that has it.")
    target.mkdir()
    shutil.copyfile(found[0], target / "LICENSE.txt")


def _copy_debians(app: Path, target: Path) -> None:
    for library in (app / "_internal").glob("lib*.so*"):
        if CARRIED_ON_LINUX.match(library.name) and not library.is_symlink():
            search = ["dpkg-query", "--search", f"*/{library.name}"]
            owners = subprocess.run(search, capture_output=True, text=True).stdout
            if package := owners.partition(":")[0]:
                (target / package).mkdir(exist_ok=True)
                shutil.copy(f"/usr/share/doc/{package}/copyright", target / package)


def _native_libraries(app: Path) -> list[str]:
    """Shared libraries, less Python's extension modules."""
    found = (file.relative_to(app).as_posix() for file in files_under(app))
    return [name for name in found if _NATIVE.search(name) and not re.search(r"abi3|cpython", name)]
