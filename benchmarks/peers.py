"""Other products, to measure beside Deskhand. Each gets an environment of its own."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

PEERS = Path(__file__).resolve().parent.parent / "build" / "peers"


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of an environment that holds `requirements`. It is made once, and kept."""
    digest = hashlib.sha256(repr((sys.version, requirements)).encode()).hexdigest()[:8]
    home = PEERS / f"{name}-{digest}"
    python = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    ready = home / "ready"
    if not ready.exists():
        print(f"Installing {' '.join(requirements)} in {home}…", file=sys.stderr, flush=True)
        if uv := shutil.which("uv"):
            make = [uv, "venv", "--quiet", "--clear", "--python", sys.executable]
            install = [uv, "pip", "install", "--compile-bytecode", "--python", str(python)]
        else:
            make = [sys.executable, "-m", "venv", "--clear"]
            install = [str(python), "-m", "pip", "install"]
        subprocess.run([*make, home], check=True)
        subprocess.run([*install, "--quiet", *requirements], check=True)
        ready.touch()
    return python
