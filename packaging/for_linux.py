"""The .deb and the tarball."""

import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import icons
from project import (
    BUILD,
    DIST,
    FILE_TYPES,
    HERE,
    ICONS,
    IDENTIFIER,
    MACHINE,
    VERSION,
    files_under,
    filled,
    frozen_folder,
    run,
    size_of,
)

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(MACHINE, MACHINE)
PACKAGE = DIST / f"deskhand_{VERSION}_{ARCHITECTURE}.deb"
TARBALL = DIST / f"deskhand-{VERSION}-linux-{MACHINE}.tar.xz"

# These keep their symbols. Not all are stripped: that can break one that auditwheel patched.
_WITH_SYMBOLS = ("libpython*", "python3*/lib-dynload/*.so")
# GNOME's look is used where GTK is there, and the others are modules that Python has dropped.
_OPTIONAL = re.compile(r"libqgtk3|nis\.|_crypt\.|_g?dbm\.")
_NOT_LINKED = ("ca-certificates", "fonts-dejavu-core")
_SCRIPTS = ("postinst", "prerm")


def strip(app: Path) -> None:
    files = [file for pattern in _WITH_SYMBOLS for file in (app / "_internal").glob(pattern)]
    run("strip", "--strip-unneeded", *files)


def pack(quick: bool) -> list[Path]:
    _make_package(quick)
    _make_tarball(quick)
    return [PACKAGE, TARBALL]


def dependencies(app: Path) -> list[str]:
    """The packages of this system that have the libraries which the app links and lacks."""
    own = {path.name for path in app.rglob("*.so*")}
    code = [file for file in files_under(app) if re.search(r"\.so(\.\d+)*$", file.name)]
    needy = [str(file) for file in code if not _OPTIONAL.match(file.name)]
    headers = subprocess.check_output(["objdump", "--private-headers", *needy], text=True)
    needed = set(re.findall(r"NEEDED +(\S+)", headers)) - own
    glibc = max(map(int, re.findall(r"\bGLIBC_2\.(\d+)", headers)))
    packages = {*map(_package_with, needed), *_NOT_LINKED} - {"libc6"}
    return [f"libc6 (>= 2.{glibc})", *sorted(packages)]


def _package_with(library: str) -> str:
    search = ["dpkg-query", "--search", f"*/{MACHINE}-linux-gnu/{library}"]
    if not (owners := subprocess.run(search, capture_output=True, text=True).stdout):
        sys.exit(f"The app needs {library}. Install the package that has it, and build again.")
    # Newer systems added t64 to many names, and still answer to the old ones.
    return owners.partition(":")[0].removesuffix("t64")


def _make_package(quick: bool) -> None:
    stage = _staged("package", "opt/deskhand")
    _add_menu_entry(stage / "usr/share")
    _write(stage / "opt/deskhand/apparmor-profile", (HERE / "linux/apparmor-profile").read_text())
    _link(stage / "usr/bin/deskhand", "/opt/deskhand/deskhand")
    _link(stage / "usr/share/doc/deskhand/copyright", "/opt/deskhand/licences/README.txt")
    control = filled(
        "linux/control",
        architecture=ARCHITECTURE,
        kilobytes=size_of(stage) // 1024,
        depends=", ".join(dependencies(frozen_folder("linux"))),
        maintainer=os.environ.get("DEB_MAINTAINER", "The Deskhand project"),
    )
    _write(stage / "DEBIAN/control", control)
    for script in _SCRIPTS:
        Path(shutil.copy(HERE / "linux" / script, stage / "DEBIAN")).chmod(0o755)
    run("chmod", "-R", "u=rwX,go=rX", stage)
    compression = ["-Zgzip", "-z1"] if quick else ["-Zxz", "-z6"]
    run("dpkg-deb", "--root-owner-group", *compression, "--build", stage, PACKAGE)


def _make_tarball(quick: bool) -> None:
    stage = _staged("tarball", "deskhand")
    _add_menu_entry(stage / "deskhand/share")
    Path(shutil.copy(HERE / "linux/add-to-menu", stage / "deskhand")).chmod(0o755)
    xz = f"--use-compress-program=xz --threads=0 -{0 if quick else 6}"
    run("tar", "--create", xz, "--owner=0", "--group=0", "-f", TARBALL, "-C", stage, "deskhand")


def _staged(name: str, place: str) -> Path:
    stage = BUILD / "linux" / name
    shutil.rmtree(stage, ignore_errors=True)
    shutil.copytree(frozen_folder("linux"), stage / place, symlinks=True, copy_function=os.link)
    return stage


def _add_menu_entry(share: Path) -> None:
    types = sorted(set(FILE_TYPES.values()))
    entry = filled("linux/deskhand.desktop", types=";".join(types))
    _write(share / "applications/deskhand.desktop", entry)
    provided = "\n    ".join(f"<mediatype>{one}</mediatype>" for one in types)
    about = filled("linux/metainfo.xml", types=provided, date=datetime.now(UTC).date())
    _write(share / f"metainfo/{IDENTIFIER}.metainfo.xml", about)
    pictures = {f"{size}x{size}": ICONS / f"{size}.png" for size in icons.SIZES}
    for size, picture in (pictures | {"scalable": icons.SOURCE}).items():
        (folder := share / "icons/hicolor" / size / "apps").mkdir(parents=True)
        shutil.copy(picture, folder / f"deskhand{picture.suffix}")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _link(path: Path, target: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
