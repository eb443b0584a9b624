"""Reads one file in a process of its own, and prints what that took. A peer's Python runs it too.

python _reader_probe.py READER SMALL_FILE FILE
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def deskhand(path: str) -> tuple[str, Callable[[], str]]:
    """What a helper does with a file that it has not seen, and the overview that follows."""
    from agent_core.documents.document import Document
    from agent_core.documents.excerpts import first_look, lines
    from agent_core.documents.helper import ingest

    folder = tempfile.mkdtemp(dir=Path(path).parent)
    document = Document(Path(ingest(path, "", folder, folder, {"effort": "full"})), path, path)
    return first_look(document, 32_000).text, lambda: "\n".join(lines(document.blocks()))


def markitdown(path: str) -> tuple[str, Callable[[], str]]:
    text = import_module("markitdown").MarkItDown().convert(path).text_content
    return "", lambda: text


def calamine(path: str) -> tuple[str, Callable[[], str]]:
    from python_calamine import CalamineWorkbook

    rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    return "", lambda: str(rows[-1])


def peak_megabytes() -> float:
    if sys.platform == "linux":  # getrusage would count the parent's peak as well
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000
    return float("nan")


def main(reader: str, small: str, path: str) -> None:
    read = {"deskhand": deskhand, "markitdown": markitdown, "calamine": calamine}[reader]
    read(small)  # so that nobody is timed on imports
    idle, started = peak_megabytes(), time.perf_counter()
    _, whole = read(path)
    first = time.perf_counter() - started
    text = whole()
    seconds = time.perf_counter() - started
    figures = {"first": first, "seconds": seconds, "memory": peak_megabytes(), "idle": idle}
    print(json.dumps({**figures, "ending": text[-2000:]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
