"""Plain text, code, JSON, YAML and XML, a block for each line; and notebooks."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from agent_core.documents.blocks import Block, counted
from agent_core.documents.html import declared_encoding
from agent_core.documents.readers.sheets import read_csv
from agent_core.documents.source import Source
from agent_core.documents.tables.delimited import find_separator
from agent_core.documents.tables.records import json_sheets
from agent_core.documents.tables.running import with_markdown_rows

_OUTLINED = 60
_LARGEST_PARSED = 50 * 2**20
_MAY_BE_MARKDOWN = (".md", ".markdown", ".qmd", ".rmd", ".txt", "")
_HEADINGS = {
    (".md", ".markdown", ".qmd", ".rmd"): r"#{1,3} \S",
    (".yaml", ".yml"): r"[\w\"'][^:#]*:",
    (".toml", ".ini", ".cfg"): r"\[",
    (".tex",): r"\\(chapter|(sub)?section)",
    (".py", ".js", ".ts", ".go", ".rs", ".java", ".cs", ".rb", ".kt", ".swift"): (
        r"(export |pub |public |async )*(def|class|function|func|fn|struct|interface) "
    ),
}
_ESCAPED_LETTER = re.compile(r"\\\\|\\u(?!00[0-9])([0-9a-fA-F]{4})")


def read_text(source: Source) -> Iterator[Block]:
    facts, suffix = source.facts, PurePath(source.name).suffix.lower()
    with source.path.open("rb") as file:
        start = file.read(200)
    text = source.decoded(declared_encoding(start) if start.startswith(b"<?xml") else None).text
    if suffix in (".txt", ".dat", "") and _is_table(text):
        facts.notices.clear()
        yield from read_csv(source)
        return
    if suffix in (".json", ".geojson", ".jsonl", ".ndjson"):
        _outline_json(source, text, suffix)
        if len(text) <= _LARGEST_PARSED:
            for sheet in json_sheets(text, by_line=suffix in (".jsonl", ".ndjson")):
                source.add_sheet(sheet)
        text = _ESCAPED_LETTER.sub(lambda it: chr(int(it[1], 16)) if it[1] else it[0], text)
    elif text.startswith("<?xml") or suffix == ".xml":
        tags = Counter(re.findall(r"<([A-Za-z_][\w:.-]*)", text)).most_common(_OUTLINED)
        facts.outline.append(f"Elements: {', '.join(f'{tag} ({n:,})' for tag, n in tags)}")
    heading = re.compile(next((p for names, p in _HEADINGS.items() if suffix in names), "(?!)"))
    number = 0
    lines: Iterator[str] = (
        line.rstrip("\n") for line in io.StringIO(text.replace("\0", ""), newline=None)
    )
    if suffix in _MAY_BE_MARKDOWN:
        lines = with_markdown_rows(lines)
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield Block(f"line={number}", line)
            if heading.match(line):
                facts.outline.append(f"[line={number}] {line.strip()[:100]}")
    facts.kind, facts.summary, facts.extent["line"] = "text", counted(number, "line"), number


def read_misnamed(source: Source) -> Iterator[Block]:
    """Often a download that failed, and left a message in place of the file."""
    suffix = PurePath(source.name).suffix.lower()
    source.facts.notices.append(
        f"It is named {suffix} but holds plain text. If that is unexpected, it is damaged."
    )
    return read_text(source)


def read_notebook(source: Source) -> Iterator[Block]:
    """Each of the notebook's cells counts as a paragraph."""
    facts = source.facts
    notebook = json.loads(source.decoded().text)
    cells = notebook.get("cells") or [c for w in notebook.get("worksheets", ()) for c in w["cells"]]
    drawn = []
    for number, cell in enumerate(cells, 1):
        place, text = f"para={number}", "".join(cell.get("source") or cell.get("input") or ())
        if cell.get("cell_type") == "markdown":
            facts.outline += [f"[{place}] {line}" for line in re.findall("(?m)^#+ .*", text)]
        if text.strip():
            yield Block(place, f"[{cell.get('cell_type', 'code')} cell]\n{text}")
        for output in cell.get("outputs", ()):
            if printed := _output_text(output):
                yield Block(place, f"[output]\n{printed}")
            if any(kind.startswith("image/") for kind in output.get("data", ())):
                drawn.append(number)
    facts.not_read("para", drawn, "the output has a picture, which was not read")
    facts.kind, facts.summary = "notebook", counted(len(cells), "cell")
    facts.extent["para"] = len(cells)


def _output_text(output: dict[str, Any]) -> str:
    if output.get("output_type") == "error":
        return f"{output.get('ename')}: {output.get('evalue')}"
    data = output.get("data", {})
    forms = (data.get(f"text/{form}") for form in ("markdown", "plain", "html", "latex"))
    return "".join(output.get("text") or next(filter(None, forms), "")).rstrip()


def _is_table(text: str) -> bool:
    """Spreadsheets save tab-separated tables as .txt."""
    start = text[:20_000]
    lines = start.splitlines()
    if len(lines) < 3 or not (separator := find_separator(start, agreement=0.95)):
        return False
    prose = separator != "\t" and f"{separator} " in start
    return not prose and not any(line.startswith(separator) for line in lines[1:20])


def _outline_json(source: Source, text: str, suffix: str) -> None:
    if len(text) > _LARGEST_PARSED or not text.strip():
        return
    try:
        by_line = suffix in (".jsonl", ".ndjson")
        shape = _shape(json.loads(text.lstrip().partition("\n")[0] if by_line else text), 3)
        source.facts.outline.append(f"{'The first record' if by_line else 'Structure'}: {shape}")
    except json.JSONDecodeError as error:
        source.facts.notices.append(
            f"It is not valid JSON (line {error.lineno}: {error.msg}), and was read as text."
        )
    except (RecursionError, ValueError):
        source.facts.notices.append("Its structure could not be outlined; it was read as text.")


def _shape(value: Any, depth: int) -> str:
    if isinstance(value, list):
        first = f", the first being {_shape(value[0], depth - 1)}" if value and depth else ""
        return f"a list of {len(value):,}{first}"
    if isinstance(value, dict):
        if not depth:
            return "{…}"
        fields = [f"{key}: {_shape(value[key], depth - 1)}" for key in list(value)[:_OUTLINED]]
        return f"{{{', '.join(fields)}{', …' * (len(value) > _OUTLINED)}}}"
    return {str: "text", bool: "boolean", type(None): "null"}.get(type(value), "number")
