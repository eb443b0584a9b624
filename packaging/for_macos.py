"""The disk image. It is signed and notarised if the variables in docs/packaging.md are set."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from project import (
    BUILD,
    DIST,
    FILE_TYPES,
    HERE,
    MACHINE,
    OLDEST_MACOS,
    VERSION,
    files_under,
    frozen_folder,
    run,
)

IMAGE = DIST / f"Deskhand-{VERSION}-macos-{MACHINE}.dmg"
NOTARY_OPTIONS = {
    "--apple-id": "APPLE_ID",
    "--team-id": "APPLE_TEAM_ID",
    "--password": "APPLE_APP_PASSWORD",
}
MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")

INFO = {
    "CFBundleDisplayName": "Deskhand",
    "CFBundleVersion": VERSION,
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "Document",
            "CFBundleTypeExtensions": list(FILE_TYPES),
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "Alternate",  # offered under "Open With", and never the default
        }
    ],
    "LSApplicationCategoryType": "public.app-category.productivity",
    "LSMinimumSystemVersion": OLDEST_MACOS,
    "NSHighResolutionCapable": True,
    "NSMicrophoneUsageDescription": "Deskhand listens while you dictate a question, and turns it "
    "into text on this computer.",
    "NSPrincipalClass": "NSApplication",
}


def pack(quick: bool) -> list[Path]:
    identity = os.environ.get("APPLE_SIGNING_IDENTITY")
    credentials = notary_credentials(signed=bool(identity))
    stage = BUILD / "macos" / "image"
    shutil.rmtree(stage, ignore_errors=True)
    app = shutil.copytree(frozen_folder("macos"), stage / "Deskhand.app", symlinks=True)
    (stage / "Applications").symlink_to("/Applications")
    _sign(app, identity)
    layout = ["-volname", "Deskhand", "-fs", "HFS+", "-format", "UDZO" if quick else "ULMO"]
    run("hdiutil", "create", "-ov", *layout, "-srcfolder", stage, IMAGE)
    if identity:
        run("codesign", "--sign", identity, "--timestamp", IMAGE)
    if credentials:
        _notarise(credentials)
    return [IMAGE]


def notary_credentials(signed: bool) -> list[str]:
    """All or none, so that a release never goes out un-notarised for a forgotten variable."""
    given = {option: os.environ.get(name, "") for option, name in NOTARY_OPTIONS.items()}
    if not any(given.values()):
        return []
    missing = [NOTARY_OPTIONS[option] for option in given if not given[option]]
    missing += [] if signed else ["APPLE_SIGNING_IDENTITY"]
    if missing:
        sys.exit(f"To notarise, also set {', '.join(missing)}.")
    return [word for pair in given.items() for word in pair]


def _sign(app: Path, identity: str | None) -> None:
    """From the inside out. With no identity it is signed ad hoc, as Apple silicon requires."""
    hardened = ["--options", "runtime", "--timestamp"] if identity else []
    sign = ["codesign", "--force", "--sign", identity or "-", *hardened]
    inside = app / "Contents" / "Frameworks"
    run(*sign, *filter(_is_code, files_under(inside)), *inside.rglob("*.framework"))
    run(*sign, "--entitlements", HERE / "macos" / "entitlements.plist", app)
    run("codesign", "--verify", "--deep", "--strict", app)


def _is_code(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in MACH_O


def _notarise(credentials: list[str]) -> None:
    submit = ["xcrun", "notarytool", "submit", str(IMAGE), "--wait", "--output-format", "json"]
    # Not check=True, whose error would print the password.
    answer = subprocess.run([*submit, *credentials], stdout=subprocess.PIPE, text=True)
    if answer.returncode or json.loads(answer.stdout).get("status") != "Accepted":
        sys.exit(f"Apple did not notarise it. `xcrun notarytool log ID` says why. {answer.stdout}")
    run("xcrun", "stapler", "staple", IMAGE)
