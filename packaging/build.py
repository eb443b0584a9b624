"""Freeze the app and pack it for installing. `bootstrap.py build` gives it its environment."""

import argparse
import sys

import engine
import for_linux
import for_macos
import for_windows
import icons
import licences
from project import BUILD, DIST, HERE, THIS_SYSTEM, frozen_folder, run, size_of

MOST_TO_DOWNLOAD, MOST_INSTALLED = 500e6, 1500e6
PACKERS = {"linux": for_linux.pack, "macos": for_macos.pack, "windows": for_windows.pack}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", nargs="?", choices=("freeze", "pack"), help="both by default")
    parser.add_argument("--quick", action="store_true", help="compress lightly, for trying out")
    parser.add_argument("--system", choices=PACKERS, default=THIS_SYSTEM)
    arguments = parser.parse_args()
    if arguments.step != "pack":
        freeze()
    if arguments.step != "freeze":
        pack(arguments.system, arguments.quick)


def freeze() -> None:
    icons.draw()
    folder = BUILD / THIS_SYSTEM
    places = ["--distpath", str(folder), "--workpath", str(folder / "work")]
    run(sys.executable, "-m", "PyInstaller", "--noconfirm", *places, HERE / "deskhand.spec")
    if THIS_SYSTEM == "linux":
        for_linux.strip(frozen_folder(THIS_SYSTEM))
        engine.build(frozen_folder(THIS_SYSTEM) / "engine")
    licences.write(frozen_folder(THIS_SYSTEM))


def pack(system: str, quick: bool) -> None:
    if not frozen_folder(system).exists():
        sys.exit(f"There is no {frozen_folder(system)} to pack. Run the step `freeze` first.")
    DIST.mkdir(exist_ok=True)
    installed = size_of(frozen_folder(system))
    for made in PACKERS[system](quick):
        download = made.stat().st_size
        print(f"{made}: {download / 1e6:.0f} MB, and {installed / 1e6:.0f} MB installed")
        if installed > MOST_INSTALLED or (download > MOST_TO_DOWNLOAD and not quick):
            limits = f"{MOST_TO_DOWNLOAD / 1e6:.0f} MB and {MOST_INSTALLED / 1e6:.0f} MB"
            sys.exit(f"That is over the limits of {limits}. See packaging/contents.py.")


if __name__ == "__main__":
    main()
