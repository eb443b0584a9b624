"""Finding a class by name. Code comes from the profile or a package, never the current folder."""

import hashlib
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Generic, TypeVar
from unicodedata import normalize

from agent_core.errors import DeskhandError

T = TypeVar("T")


class ClassFinder(Generic[T]):
    def __init__(self, base: type[T], built_in: Mapping[str, type[T]], entry_points: str) -> None:
        self._base = base
        self.built_in = built_in
        self._group = entry_points

    def find(self, wanted: str | type, folder: Path) -> type[T]:
        """`folder` holds the user's own modules."""
        found: object = wanted
        if isinstance(wanted, str):
            name = wanted.strip()
            found = _at_path(name, folder) if set(name) & set(":.") else self._named(name)
        if not (isinstance(found, type) and issubclass(found, self._base)):
            raise _wrong(f"{wanted} is not a subclass of {self._base.__name__}.")
        return found

    def _named(self, name: str) -> object:
        if name in self.built_in:
            return self.built_in[name]
        from importlib.metadata import entry_points

        for entry in entry_points(group=self._group, name=name):
            return _at_path(entry.value.replace(" ", ""), None)
        # A class is registered by being defined. Defined again, it replaces itself.
        defined = {
            f"{kind.__module__}:{kind.__qualname__}": kind
            for kind in _descendants(self._base)
            if name in (kind.__name__, vars(kind).get("tool_name"), vars(kind).get("name"))
            and not kind.__module__.startswith(("agent_core.", _OWN_CODE))
        }
        if len(defined) > 1:
            raise _wrong(f"{name} could be {' or '.join(defined)}. Give its import path.")
        if not defined:
            known = {one.lower(): one for one in self.built_in}
            close = get_close_matches(normalize("NFKC", name).lower(), known, 1, 0.7)
            advice = (
                f"Did you mean {known[close[0]]}?" if close else "Name your own as module:Class."
            )
            raise _wrong(f"There is nothing named {name}. {advice}")
        return defined.popitem()[1]


_OWN_CODE = "deskhand_agents_"


def _at_path(path: str, folder: Path | None) -> object:
    module_name, _, name = path.rpartition(":" if ":" in path else ".")
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in (*module_name.split("."), name)):
        raise _wrong(f"{path} is not an import path. Write it as module:Class.")
    top = module_name.partition(".")[0]
    try:
        if folder and ((folder / f"{top}.py").is_file() or (folder / top).is_dir()):
            module = import_module(f"{_package_of(folder)}.{module_name}")
        else:
            _require_installed(top, folder)
            module = import_module(module_name)
    except DeskhandError:
        raise
    except (Exception, SystemExit) as error:
        raise _wrong(f"{module_name} can't be imported: {_cause(error, folder)}") from error
    if not hasattr(module, name):
        raise _wrong(f"{module_name} has no class named {name}.")
    return getattr(module, name)


def _package_of(folder: Path) -> str:
    """The folder as a package. Its name follows the code, so an edit holds without a restart."""
    sources = sorted(folder.rglob("*.py"))
    state = repr([(str(file), file.stat().st_mtime_ns, file.stat().st_size) for file in sources])
    name = _OWN_CODE + hashlib.sha256(state.encode()).hexdigest()[:12]
    if name not in sys.modules:
        # Cached bytecode goes by whole seconds, and would hide a quick edit.
        for compiled in folder.rglob("__pycache__/*.pyc"):
            compiled.unlink(missing_ok=True)
        invalidate_caches()
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(folder)]
    return name


def _require_installed(top: str, folder: Path | None) -> None:
    if top in sys.modules:
        return
    where = f" Put {top}.py in {folder}, or install its package." if folder else ""
    if (spec := find_spec(top)) is None:
        raise _wrong(f"There is no module named {top}.{where}")
    places = spec.submodule_search_locations or [spec.origin or "/"]
    if any(Path(os.path.abspath(place)).parent.resolve() == Path.cwd() for place in places):
        raise _wrong(f"{top} is in the current folder, from which no code is loaded.{where}")


def _cause(error: BaseException, folder: Path | None) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if folder and Path(frame.filename).is_relative_to(folder)]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


def _descendants(base: type) -> Iterator[type]:
    children: list[type] = base.__subclasses__()
    for kind in children:
        yield kind
        yield from _descendants(kind)


def _wrong(message: str) -> DeskhandError:
    return DeskhandError(message, "usage")
