"""The frozen app against a checkout. It needs a Linux build, an X display and xdotool."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, side_by_side, throwaway_profile

FROZEN = Path(__file__).parent.parent / "build" / "linux" / "deskhand" / "deskhand"


def measure() -> Iterator[Figure]:
    if not (FROZEN.exists() and os.environ.get("DISPLAY") and shutil.which("xdotool")):
        print(f"Skipped. {__doc__}")
        return
    # A bare X server resets whenever its last client leaves, and turns away those that come then.
    with throwaway_profile(), subprocess.Popen(["xdotool", "sleep", "600"]) as staying:
        try:
            frozen, source = side_by_side(
                lambda: _until_shown(str(FROZEN)),
                lambda: _until_shown(sys.executable, "-m", "desktop"),
                rounds=9,
            )
        finally:
            staying.kill()
    detail = f"{frozen:.2f} s against {source:.2f} s"
    yield Figure("window on screen: frozen ÷ from source", frozen / source, "×", 1.5, detail=detail)


def _until_shown(*command: str) -> float:
    started = time.perf_counter()
    with subprocess.Popen(command) as app:
        search = ["xdotool", "search", "--all", "--onlyvisible", "--pid", str(app.pid)]
        while subprocess.run([*search, "--name", "^Deskhand$"], capture_output=True).returncode:
            if app.poll() is not None:
                raise SystemExit(f"{command[0]} ended without a window.")
            time.sleep(0.01)
        taken = time.perf_counter() - started
        app.kill()
    return taken
