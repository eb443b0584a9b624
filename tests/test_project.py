import re
import tomllib
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_every_package_goes_into_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(marker.parent.relative_to(ROOT).parts)
        for top in ("agent_core", "desktop")
        for marker in (ROOT / top).rglob("__init__.py")
    }
    assert set(listed) == {*found, "deskhand_resources"}


def test_no_dependency_is_under_the_gpl_or_the_agpl_alone():
    locked = {one["name"] for one in tomllib.loads((ROOT / "uv.lock").read_text())["package"]}
    locked -= {"pyinstaller", "pyinstaller-hooks-contrib"}  # their terms exempt what they build
    checked, refused = 0, []
    for package in distributions():
        about = package.metadata
        if re.sub(r"[-_.]+", "-", about["Name"]).lower() in locked:
            checked += 1
            named = (about.get("License-Expression") or about.get("License") or "")[:100]
            terms = [named, *(c for c in about.get_all("Classifier", []) if "License" in c)]
            offered = " ".join(terms)
            if re.search(r"\bA?GPL|General Public", offered) and "LGPL" not in offered:
                refused.append(about["Name"])
    assert (refused, checked > 50) == ([], True)


def test_a_mac_build_takes_no_wheel_that_needs_a_newer_system_than_it_promises():
    """The machine that builds is newer, and would prefer such a wheel."""
    promised = re.search(r'OLDEST_MACOS = "(\d+)', (ROOT / "packaging/project.py").read_text())
    needed = re.findall(r"macosx_(\d+)_\d+_(?:arm64|universal2)", (ROOT / "uv.lock").read_text())
    assert max(map(int, needed)) <= int(promised[1])
