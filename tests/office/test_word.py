import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from agent_core.errors import DeskhandError
from agent_core.office.word import add_comments, track_change

THEIRS = 'w:author="Other side" w:date="2024-01-01T00:00:00Z"'


def make(path, *paragraphs):
    """Each paragraph is a list of (kind, text): plain, bold, or another author's ins or del."""
    document = docx.Document()
    for runs in paragraphs:
        paragraph = document.add_paragraph()
        for number, (kind, text) in enumerate(runs):
            if kind in ("plain", "bold"):
                paragraph.add_run(text).bold = kind == "bold"
                continue
            leaf = "t" if kind == "ins" else "delText"
            run = f'<w:r><w:{leaf} xml:space="preserve">{text}</w:{leaf}></w:r>'
            xml = f'<w:{kind} {nsdecls("w")} w:id="{number}" {THEIRS}>{run}</w:{kind}>'
            paragraph._p.append(parse_xml(xml))
    document.save(path)
    return path


def letters(path, *, ours):
    """Each character with its boldness and others' marks, our changes accepted or rejected."""
    found = []
    for leaf in docx.Document(path).element.body.iter(qn("w:t"), qn("w:delText")):
        around = leaf.iterancestors(qn("w:ins"), qn("w:del"))
        marks = {(one.tag[-3:], one.get(qn("w:author"))) for one in around}
        if ("del" if ours == "accepted" else "ins", "Deskhand") not in marks:
            others = {kind for kind, author in marks if author != "Deskhand"}
            bold = bool(leaf.getparent().xpath("w:rPr/w:b[not(@w:val='0')]"))
            found += [(letter, bold, others) for letter in leaf.text or ""]
    return found


def visible(path):
    return "".join(c for c, _, others in letters(path, ours="accepted") if "del" not in others)


def test_a_change_across_runs_marks_only_the_words_that_differ(tmp_path):
    runs = [("plain", "Pay within 3"), ("plain", "0 days of "), ("bold", "Delivery")]
    source = make(tmp_path / "a.docx", [*runs, ("plain", " at the Buyer’s\xa0cost.")])
    old, new = "30 days of Delivery at the Buyer's cost", "45 days of Delivery at the Buyer's risk"
    (out := tmp_path / "b.docx").write_bytes(track_change(source, old, new, comment="Why").content)

    assert visible(out) == "Pay within 45 days of Delivery at the Buyer’s\xa0risk."
    assert "".join(c for c, bold, _ in letters(out, ours="accepted") if bold) == "Delivery"
    document = docx.Document(out)
    assert "".join(document.element.xpath("//w:delText/text()")) == "30cost"
    assert [(one.author, one.text) for one in document.comments] == [("Deskhand", "Why")]
    with zipfile.ZipFile(source) as before, zipfile.ZipFile(out) as after:
        assert before.read("word/styles.xml") == after.read("word/styles.xml")


TEXT = st.lists(st.sampled_from(["fee ", "the ", "aa", "1,000", ". ", "é"]), min_size=1, max_size=3)
RUN = st.tuples(st.sampled_from(["plain", "bold", "ins", "del"]), TEXT.map("".join))


@settings(max_examples=settings().max_examples // 5, phases=[Phase.generate])  # shrinking is slow
@given(st.lists(RUN, max_size=5), st.data())
def test_rejecting_our_changes_gives_back_the_original(tmp_path_factory, runs, data):
    source = make(tmp_path_factory.mktemp("word") / "a.docx", [("plain", "Start "), *runs])
    with zipfile.ZipFile(source) as full:  # python-docx's 800 kB of styles are slow to rewrite
        kept = {name: full.read(name) for name in full.namelist()}
    with zipfile.ZipFile(source, "w") as slim:
        for name, part in kept.items():
            empty = f"<w:styles {nsdecls('w')}/>"
            slim.writestr(name, empty if name.startswith("word/styles") else part)
    original = letters(source, ours="rejected")
    for _ in range(2):
        text = visible(source)
        start = data.draw(st.integers(0, max(len(text) - 1, 0)))
        old = text[start : start + data.draw(st.integers(1, 20))].strip()
        new = data.draw(st.sampled_from(["", "x", f"{old} <&>", f"no {old}", old[::-1] + "!"]))
        if old not in ("", new) and "  " not in text:
            source.write_bytes(track_change(source, old, new, everywhere=True).content)
            assert visible(source) == text.replace(old, new)
            assert letters(source, ours="rejected") == original


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("rent", "x", "does not hold"), ("fee", "x", "2 times"), ("A fee\nB", "x", "one paragraph")],
)
def test_a_passage_that_is_not_there_once_is_refused(tmp_path, old, new, said):
    source = make(tmp_path / "a.docx", [("plain", "A fee")], [("plain", "B fee"), ("del", "rent")])
    with pytest.raises(DeskhandError, match=said):
        track_change(source, old, new)


def test_comments_go_on_a_copy_and_none_is_lost(tmp_path):
    source = make(tmp_path / "a.docx", [("plain", "Sales ro"), ("bold", "se 4%. Costs fell.")])
    before, out = source.read_bytes(), tmp_path / "b.docx"
    comments = [("Sales rose 4%.", "It is 5%."), ("Elsewhere", "Unsupported."), ("rose", "Fell")]
    assert add_comments(source, out, comments) == [1]
    texts = [one.text for one in docx.Document(out).comments]
    assert texts == ["It is 5%.", "“Elsewhere”: Unsupported.", "Fell"]
    assert (source.read_bytes(), visible(out)) == (before, visible(source))
