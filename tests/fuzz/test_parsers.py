"""Our own parsers on hostile text. `--hypothesis-profile=fuzz` tries far more, and afresh."""

import copy
import json
import re
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from agent_core.checks.exact import finalize
from agent_core.checks.footnotes import split_footnotes
from agent_core.documents.decoding import decode
from agent_core.documents.tables.analysis import find_tables
from agent_core.documents.tables.delimited import delimited_sheet
from agent_core.errors import DeskhandError
from agent_core.evaluation.tasks import load_problems
from agent_core.transfer.importing import import_chats
from desktop.chat.chunks import Chunker
from desktop.chat.markdown import to_html
from tests.support.evidence import Trail
from tests.support.exports import CHATGPT, CLAUDE
from tests.support.fuzzing import NUMBERS, texts

MARKDOWN = (
    "\n",
    "\n\n",
    " ",
    "```",
    "~~~",
    "`",
    "*",
    "**",
    "- ",
    "1. ",
    "|",
    "|-|",
    "> ",
    "#",
    "$",
)
CITING = ("[^1]", "\n[^1]: ", "\n[^2]: ", "a.pdf", "run_python", "#", "page=", "cell=", '"', "“")
CELLS = (",", ";", "\t", "\n", "\n", "\r\n", '"', "Total", "Name", "(kg)", "NA", "nan", "inf", " ")


@given(texts(*CITING, *NUMBERS, *MARKDOWN, "rent", " million", " May ", "about "))
def test_citations(tmp_path_factory, answer):
    trail = Trail(tmp_path_factory.mktemp("trail"))
    trail.pages("a.pdf", "The rent is 1,450 from 3 May 2024.", "12 | 2.5")
    trail.python("print(7 * 3)", "21")
    checked = trail.check(answer)
    assert len(checked.citations) <= len(split_footnotes(answer)[1]) + len(
        re.findall(r"\d", answer)
    )
    for citation in checked.citations:
        if citation.verified and not citation.inferred:
            assert set(re.findall("[0-9]", citation.quote)) <= set("1450320247")


@given(
    texts(*MARKDOWN, *CITING, "<script>", "<img src=x>", "![a](", "file:///", ")", "\\(", "word")
)
def test_streamed_markdown(text):
    whole, streamed = Chunker(), Chunker()
    whole.feed(text)
    for character in text:
        streamed.feed(character)
    pieces = [*whole.closed, whole.open]
    assert pieces == [*streamed.closed, streamed.open]
    assert "".join(pieces).count("word") >= text.count("word")
    for piece in pieces:
        assert not re.search(r'<script|<img src=x|(href|src)="file:', to_html(piece, "xcode"))


@given(texts(*CELLS, *NUMBERS, most=80), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_table_detection(text, encoding):
    with suppress(DeskhandError):
        sheet = delimited_sheet(decode(text.encode(encoding, "replace")), "Table")
        for table in find_tables(sheet):
            assert all(len(row.cells) == len(table.header) for row in table.rows)
            assert len(set(table.header)) == len(table.header)
            positions = [row.position for row in table.rows]
            assert positions == sorted(set(positions))


@given(texts(*CELLS, "task_id", "Question", "Final answer", "file_name", *"{}[]:1", "null", ".."))
def test_task_files(home, text):
    (home / "tasks").write_bytes(text.encode(errors="replace"))
    with suppress(DeskhandError):
        assert all(one.task_id and one.question for one in load_problems(home / "tasks"))


VALUES = st.recursive(
    st.one_of(
        st.none(), st.booleans(), st.integers(), st.floats(), texts("root", "q1", "m1", most=1)
    ),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


@given(st.sampled_from([CHATGPT, CLAUDE]), st.data())
def test_imports(profile, home, export, data):
    export = copy.deepcopy(export)
    for _ in range(data.draw(st.integers(1, 3))):
        holder, key = data.draw(st.sampled_from(list(places_in(export))))
        holder[key] = data.draw(VALUES)
    (home / "conversations.json").write_text(json.dumps([export]))
    try:
        import_chats(profile, home / "conversations.json", str)
    except DeskhandError as error:
        assert "Nothing was changed" in str(error)  # noqa: PT017


def places_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@given(texts(*MARKDOWN, *NUMBERS, "Final answer:", "the answer is ", "\\boxed{", *"}\"'_.()", "A"))
@example(" ```")
def test_the_finalizer(answer):
    final = finalize(answer)
    assert finalize(final) == final
    letters = iter(answer)
    assert all(one in letters for one in final if not one.isspace()), "it only takes away"
