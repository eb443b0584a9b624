"""`python -m benchmarks [NAME…]`. A miss makes the exit code 1."""

import pkgutil
import sys
from importlib import import_module

import benchmarks


def main(names: list[str]) -> int:
    found = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    all_met = True
    usual = [name for name in found if not name.startswith("_")]
    for name in names or usual:
        if measure := getattr(import_module(f"benchmarks.{name}"), "measure", None):
            print(f"\n{name}")
            for figure in measure():
                print(figure, flush=True)
                all_met &= figure.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
