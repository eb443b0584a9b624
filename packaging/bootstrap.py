"""Set Deskhand up from a checkout, with only Python 3.11+ and git.

python packaging/bootstrap.py run [WORDS…]    start the app; further words go to `deskhand`
python packaging/bootstrap.py test [WORDS…]   run the tests; further words go to pytest
python packaging/bootstrap.py check           run ruff, mypy and import-linter
python packaging/bootstrap.py wheel           build the wheel, and try it in a clean environment
python packaging/bootstrap.py build [WORDS…]  make this system's installers, in dist/
python packaging/bootstrap.py smoke [WORDS…]  install those and try them; see docs/packaging.md
python packaging/bootstrap.py packages test   only install Debian's packages for `test`, or `build`
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
BUILD_ENVIRONMENT = ROOT / "build" / "environment"
UV_HOME = ROOT / ".bootstrap"
UV_REQUIREMENT = "uv>=0.9,<1"

# Debian and Ubuntu packages.
FOR_THE_APP = [
    "bubblewrap",
    "fonts-dejavu-core",
    "libdbus-1-3",
    "libdrm2",
    "libegl1",
    "libfontconfig1",
    "libgl1",
    "libglib2.0-0",
    "libgomp1",
    "libgssapi-krb5-2",
    "libpulse0",
    "libx11-xcb1",
    "libxcb-cursor0",
    "libxcb-icccm4",
    "libxcb-image0",
    "libxcb-keysyms1",
    "libxcb-randr0",
    "libxcb-render-util0",
    "libxcb-shape0",
    "libxcb-xkb1",
    "libxkbcommon-x11-0",
    "libxrandr2",
]
FOR_THE_TESTS = [
    "dbus",
    "espeak-ng",
    "gnome-keyring",
    "libreoffice-calc",
    "libreoffice-impress",
    "libreoffice-writer",
    "pulseaudio",
    "pulseaudio-utils",
]
FOR_THE_BUILD = [
    "binutils",
    "cmake",
    "g++",
    "libwayland-client0",
    "libwayland-cursor0",
    "make",
    "xz-utils",
]
FOR_THE_SMOKE_TEST = ["debootstrap", "desktop-file-utils", "xdotool", "xvfb"]


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python meets)
        sys.exit("Deskhand needs Python 3.11 or newer.")
    action, rest = (words[0], words[1:]) if words else ("", [])
    if action == "run":
        set_up(FOR_THE_APP, development=False)
        command = [program(ENVIRONMENT, "deskhand"), *rest]
        if sys.platform != "win32":
            os.execv(command[0], command)  # so that signals reach the app itself
        return subprocess.call(command)
    if action == "test":
        set_up(FOR_THE_APP + FOR_THE_TESTS, development=True)
        return in_environment("pytest", *(rest or ["-n", "auto", "--maxprocesses", "4"]))
    if action == "check":
        set_up([], development=True)
        checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
        return max(abs(in_environment(*check)) for check in checks)
    if action == "wheel":
        set_up(FOR_THE_APP, development=True)
        os.environ["UV"] = uv()
        return in_environment("pytest", "tests/installed/test_wheel.py", *rest)
    if action == "build":
        return build(rest)
    if action == "smoke":
        set_up(FOR_THE_SMOKE_TEST, development=True)
        system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
        return in_environment("pytest", f"tests/installed/test_{system}.py", *rest)
    if action == "packages" and rest in (["test"], ["build"]):
        install_system_packages(FOR_THE_APP + (FOR_THE_TESTS if "test" in rest else FOR_THE_BUILD))
        return 0
    print(__doc__, file=sys.stderr)
    return 2


def build(words: list[str]) -> int:
    """In an environment of its own, so that nothing of the tests' can get into the app."""
    install_system_packages(FOR_THE_APP + FOR_THE_BUILD)
    groups = ["--no-default-groups", "--group", "build", "--no-install-project"]
    sync = [uv(), "sync", "--frozen", "--python", sys.executable, *groups]
    step("Installing the locked dependencies", sync, BUILD_ENVIRONMENT)
    python = program(BUILD_ENVIRONMENT, "python")
    return subprocess.call([python, "packaging/build.py", *words], cwd=ROOT)


def set_up(system_packages: list[str], *, development: bool) -> None:
    install_system_packages(system_packages)
    inputs = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "uv.lock"))
    wanted = hashlib.sha256(inputs + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / ("synced-development" if development else "synced")
    if stamp.exists() and stamp.read_text() == wanted:
        return
    groups = [] if development else ["--no-dev"]
    sync = [uv(), "sync", "--frozen", "--inexact", "--compile-bytecode", "--python", sys.executable]
    step("Installing the locked dependencies", [*sync, *groups])
    stamp.write_text(wanted)


def uv() -> str:
    if not shutil.which(program(UV_HOME, "uv")):
        try:
            import ensurepip  # noqa: F401
        except ImportError:  # Debian ships it apart from Python
            install_system_packages(["python3-venv"])
        step("Making room for uv", [sys.executable, "-m", "venv", "--clear", str(UV_HOME)])
        pip = [program(UV_HOME, "python"), "-m", "pip", "install", "--quiet"]
        step("Installing uv", [*pip, UV_REQUIREMENT])
    return program(UV_HOME, "uv")


def install_system_packages(packages: list[str]) -> None:
    """As root, or with consent. Otherwise print the line to run, and carry on."""
    if sys.platform != "linux" or not packages or not shutil.which("apt-get"):
        return
    missing = sorted(set(packages) - installed_packages())
    if not missing:
        return
    install = ["apt-get", "install", "--yes", "--no-install-recommends", *missing]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if sudo:
        say(f"Some system packages are missing. Install them with:\n\n  sudo {' '.join(install)}\n")
        if not (sys.stdin.isatty() and shutil.which("sudo")):
            return
        if not input("Run that now? [y/N] ").lower().startswith("y"):
            return
    step("Updating the package lists", [*sudo, "apt-get", "update", "-qq"])
    step("Installing system packages", [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *install])


def installed_packages() -> set[str]:
    """With the names that they provide: Ubuntu 24.04 renamed many, as in libglib2.0-0t64."""
    layout = "${db:Status-Abbrev} ${Package} ${Provides}\n"
    listing = subprocess.check_output(["dpkg-query", "--show", "--showformat", layout], text=True)
    lines = (line for line in listing.splitlines() if line.startswith(("ii", "hi")))
    return {word for line in lines for word in line.replace(",", " ").split()}


def in_environment(name: str, *words: str) -> int:
    return subprocess.call([program(ENVIRONMENT, name), *words], cwd=ROOT)


def program(environment: Path, name: str) -> str:
    return str(environment / ("Scripts" if sys.platform == "win32" else "bin") / name)


def step(title: str, command: list[str], environment: Path = ENVIRONMENT) -> None:
    """Set-up writes to standard error only, so that `run ask --json` can be piped."""
    say(f"{title}…")
    variables = {**os.environ, "UV_PROJECT_ENVIRONMENT": str(environment)}
    variables.pop("VIRTUAL_ENV", None)
    if subprocess.call(command, cwd=ROOT, env=variables, stdout=sys.stderr):
        sys.exit(f"{title} failed; the cause is above. The command was: {' '.join(command)}")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
