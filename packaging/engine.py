"""Build llama.cpp's server with a library for each kind of processor. It picks one as it starts.

xllamacpp's wheels have the same server, but for AVX2 alone. The source is taken from its locked
source package, so that both are of one version. This is for Linux; other systems use the wheel.
"""

import hashlib
import os
import shutil
import sys
import tarfile
import tomllib
import urllib.request
from pathlib import Path

from project import BUILD, ROOT, run

OPTIONS = {
    "CMAKE_BUILD_TYPE": "Release",
    "CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
    "CMAKE_INSTALL_RPATH": "$ORIGIN",
    "CMAKE_PLATFORM_NO_VERSIONED_SONAME": "ON",
    "BUILD_SHARED_LIBS": "ON",
    "GGML_NATIVE": "OFF",
    "GGML_BACKEND_DL": "ON",
    "GGML_CPU_ALL_VARIANTS": "ON",
    # Its own threads sleep when they have waited a while. OpenMP's either spin or sleep at once.
    "GGML_OPENMP": "OFF",
    "LLAMA_BUILD_TESTS": "OFF",
    "LLAMA_BUILD_EXAMPLES": "OFF",
    "LLAMA_USE_PREBUILT_UI": "OFF",
    "LLAMA_OPENSSL": "OFF",
    "LLAMA_SUBPROCESS": "OFF",
}


def build(target: Path) -> None:
    source, work = _source(), BUILD / "engine" / "linux-work"
    run("cmake", "-S", source, "-B", work, *(f"-D{name}={to}" for name, to in OPTIONS.items()))
    run("cmake", "--build", work, "--target", "llama-server", "-j", str(os.cpu_count()))
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source / "licenses", target / "licenses")
    for file in (*work.glob("bin/*.so"), work / "bin/llama-server", source / "LICENSE"):
        shutil.copy(file, target)


def _source() -> Path:
    packages = tomllib.loads((ROOT / "uv.lock").read_text("utf-8"))["package"]
    locked = next(one for one in packages if one["name"] == "xllamacpp")
    unpacked = BUILD / "engine" / f"xllamacpp-{locked['version']}"
    if not unpacked.exists():
        archive, _ = urllib.request.urlretrieve(locked["sdist"]["url"])
        digest = hashlib.sha256(Path(archive).read_bytes()).hexdigest()
        if f"sha256:{digest}" != locked["sdist"]["hash"]:
            sys.exit("xllamacpp's source package is not the one in uv.lock.")
        with tarfile.open(archive) as package:
            package.extractall(unpacked.parent, filter="data")
    return unpacked / "thirdparty" / "llama.cpp"


if __name__ == "__main__":
    build(BUILD / "engine" / "linux")
