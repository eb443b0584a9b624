import tomllib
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
