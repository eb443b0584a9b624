"""In the sandbox: run code as a notebook runs a cell."""

import ast
import json
import linecache
import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from agent_core.sandbox.confine import allow_cpu_for, confine
from agent_core.sandbox.notebook.capture import Capture
from agent_core.sandbox.notebook.folder import WorkFolder
from agent_core.sandbox.notebook.libraries import Libraries, formula
from agent_core.sandbox.notebook.loading import TableLoader, load_text
from agent_core.sandbox.notebook.opened import OpenedFiles

# Models take these for granted.
USUAL_NAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
CONNECT_SECONDS = 0.3
FRAMES_SHOWN = 6


class Notebook:
    def __init__(self, inputs: Path, writable: Path) -> None:
        self.folder = WorkFolder(inputs, writable)
        self._libraries = Libraries(self.folder.workbooks.patch)
        self._opened = OpenedFiles(inputs, self.folder.path)
        self._cells = 0
        # A real __main__, so that classes can be pickled.
        self._ours, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        self._variables = vars(sys.modules["__main__"])
        self.tables = TableLoader()
        self._variables.update(load_table=self.tables.load_table, formula=formula, display=print)
        self._variables["open_workbook"] = self.folder.workbooks.open_workbook
        self._variables["load_text"] = self._opened.watching(load_text)

    def run(self, code: str, names: list[str]) -> dict[str, Any]:
        self.folder.prepare(names)
        self._opened.take()
        failure, pid = None, os.getpid()
        with Capture() as capture:
            for work in (partial(self._execute, code), self._save_plots, self.folder.recalculate):
                try:
                    work()
                except BaseException as error:
                    if not (isinstance(error, SystemExit) and not error.code):
                        failure = failure or error
                        capture.add(_traceback(error) + self._columns_after(error))
                if os.getpid() != pid:  # the code forked, and only one of us may answer
                    os._exit(0)
        notes = [*self.folder.send_outputs(), *self._libraries.take_notes()]
        error_name = type(failure).__name__ if failure else None
        opened = self._opened.take()
        return {"printed": capture.text, "error": error_name, "notes": notes, "opened": opened}

    def _execute(self, code: str) -> None:
        self._cells += 1
        name = f"<call {self._cells}>"
        linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
        tree = ast.parse(code, name)
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        for short in used & USUAL_NAMES.keys() - self._variables.keys():
            self._variables[short] = import_module(USUAL_NAMES[short])
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr) or code.rstrip().endswith(";"):
            exec(compile(tree, name, "exec"), self._variables)
            return
        tree.body.pop()
        exec(compile(tree, name, "exec"), self._variables)
        value = eval(compile(ast.Expression(last.value), name, "eval"), self._variables)
        if isinstance(value, float):  # a model would copy the noise in a sum's last digit
            value = float(f"{value:.15g}")
        if value is not None:
            print(repr(value))

    def _columns_after(self, error: BaseException) -> str:
        """A wrong column name is the commonest slip, and pandas doesn't give the right ones."""
        if not (isinstance(error, KeyError | AttributeError) and "pandas" in sys.modules):
            return ""
        kind = sys.modules["pandas"].DataFrame
        frames = [(name, one) for name, one in self._variables.items() if isinstance(one, kind)]
        lines = (f"The columns of {name}: {list(one.columns[:40])}\n" for name, one in frames[-3:])
        return "".join(lines)

    def _save_plots(self) -> None:
        for picture in self._libraries.take_plots():
            self.folder.add_plot(picture)


_notebook: Notebook


def before_serving(policy: str) -> None:
    global _notebook
    given = json.loads(policy)
    confine(given)
    _notebook = Notebook(Path(given["inputs"]), Path(given["writable"]))


def run(code: str, names: list[str], seconds: float, corrections: dict[str, str]) -> dict[str, Any]:
    allow_cpu_for(seconds)
    _notebook.tables.corrections = corrections
    return _notebook.run(code, names) | {"guesses": _notebook.tables.take_guesses()}


def query(sql: str, tables: dict[str, Any], memory_mb: int, seconds: float) -> dict[str, Any]:
    from agent_core.queries.engine import run_query

    allow_cpu_for(seconds)
    _notebook.folder.prepare([])
    return run_query(sql, tables, _notebook.folder.inputs, _notebook.folder.path, memory_mb)


def probe(given: str, canary: str, port: int) -> dict[str, str | None]:
    """The self-test's side in here: try one file that we were given, one that we were not, and the
    test's own listener."""
    import socket

    found: dict[str, str | None] = {"given": None, "canary": None}
    for name, path in (("given", _notebook.folder.inputs / given), ("canary", Path(canary))):
        with suppress(OSError):
            found[name] = path.read_text()
    with suppress(OSError), socket.socket() as connection:
        connection.settimeout(CONNECT_SECONDS)
        connection.connect(("127.0.0.1", port))
    return found


def _traceback(error: BaseException) -> str:
    """The lines of the code itself. Those of libraries cost tokens and seldom help."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith("<call ")][-FRAMES_SHOWN:]
    lines = [f"{frame.filename} line {frame.lineno}: {frame.line}\n" for frame in own]
    return "".join([*lines, *traceback.format_exception_only(error)])
