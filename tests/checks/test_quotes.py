import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from agent_core.checks.footnotes import Footnote, split_footnotes
from agent_core.checks.marks import as_event
from agent_core.checks.quotes import Haystack


def holds(source, quote):
    return any(Haystack(source.split("\f")).find(quote))


def cite(trail, note):
    return trail.check(f"So it says.[^1]\n\n[^1]: {note}").citations[0]


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("The monthly\n  rent is due", "the monthly rent is due."),
        ("an inter-\nnational non\u00adstop ﬂight", "international non-stop flight"),
        ("the Tenant’s “share” – 5 %", 'the Tenant\'s "share" - 5%'),
        ("ends on one page\fand goes on", "one page and goes"),
        ("West | 1200 | 3,5", "West;1200;3,5"),
        ("338\u202f424 km²", "338 424 km2"),
        ("The rent, as set out in the annex, is 90 euros", "The rent … is 90 euros"),
        ("The rent, as set out in the annex, is 90 euros", "[...] as set out in the[…]"),
        ("月租金为一千欧元整", "租金为一千"),
        ("from 10-20 units", "20 units"),
        ("- 5 apples", "5 apples"),
        ("a **bold** claim", "a bold claim"),
    ],
)
def test_a_quote_may_differ_in_its_typesetting(source, quote):
    assert holds(source, quote)


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("rent is 1,450 euros", "rent is 1,540 euros"),
        ("rent is 1,450 euros", "rent is 1.450 euros"),
        ("rent is 14.50 euros", "rent is 1450 euros"),
        ("rent is 11,450 euros", "1,450 euros"),
        ("rent is 1,450 euros", "450 euros"),
        ("rent is 1,450 euros", "rent is 1"),
        ("growth of -5% a year", "5% a year"),
        ("growth of 5% a year", "of -5% a year"),
        ("costs $5", "costs €5"),
        ("costs $5", "€5"),
        ("rose by 5 points", "rose by 5%"),
        ("is unable to pay", "able to pay"),
        ("is non-refundable", "refundable"),
        ("is not payable", "is payable"),
        ("No, payment is due", "No payment is due"),
        ("12 | 34", "1234"),
        ("sizes 12 34", "sizes 1234"),
        ("about 10² cells", "about 102 cells"),
        ("first this, then that", "that … this"),
        ("anything", "…"),
        ("anything", "[…]"),
    ],
)
def test_a_changed_digit_word_or_sign_is_no_quote(source, quote):
    assert not holds(source, quote)


WORDS = st.lists(
    st.one_of(
        st.from_regex(r"[(“]?[a-zA-ZäßéİЖﬁ]{1,6}[-’]?[a-z]{0,2}[,.;)”]?", fullmatch=True),
        st.from_regex(r"[-$]?[0-9]{1,3}([.,][0-9]{1,3})?[%,.]?", fullmatch=True),
    ),
    min_size=1,
    max_size=25,
)


@st.composite
def spans(draw):
    words = draw(WORDS)
    start = draw(st.integers(0, len(words) - 1))
    end = draw(st.integers(start + 1, len(words)))
    gaps = draw(st.lists(st.sampled_from(" \n\f"), min_size=len(words), max_size=len(words)))
    source = "".join(word + gap for word, gap in zip(words, gaps, strict=True))
    return source, " ".join(words[start:end])


@given(spans())
def test_a_span_of_a_source_always_verifies(span):
    assert holds(*span)


@given(spans(), st.data())
def test_a_span_with_a_digit_changed_does_not(span, data):
    source, quote = span
    digits = [at for at, letter in enumerate(quote) if letter.isdigit()]
    assume(digits)
    at = data.draw(st.sampled_from(digits))
    changed = quote[:at] + data.draw(st.sampled_from("0123456789")) + quote[at + 1 :]

    def letters(text):
        return "".join(filter(str.isalnum, text.casefold()))

    assume(letters(changed) not in letters(source))
    assert not holds(source, changed)


@pytest.mark.parametrize(
    ("note", "meant"),
    [
        ('lease.pdf#page=3 "the rent"', ("lease.pdf", "page=3", "the rent")),
        ("my lease.pdf, p. 3: “the rent”.", ("my lease.pdf", "page=3", "the rent")),
        ("a #1.xlsx#cell=Q3 sales!C7 '12'", ("a #1.xlsx", "cell=Q3 sales!C7", "12")),
        ('<https://a.example/?page=2> "a "b" c"', ("https://a.example/?page=2", "", 'a "b" c')),
        ('[Port](https://a.example/x#para=4) "a"', ("https://a.example/x", "para=4", "a")),
        ('a.txt#line=1 "one\ntwo"', ("a.txt", "line=1", "one\ntwo")),
        ('a.txt#line=1\n    "below"', ("a.txt", "line=1", "below")),
        ("a.txt", ("a.txt", "", "")),
    ],
)
def test_footnotes_as_models_write_them(note, meant):
    body, notes = split_footnotes(f"Yes.[^a]\n\n**Sources:**\n\n[^a]: {note}\n[^b]: b.txt")
    assert (body, notes) == ("Yes.[^a]", {"a": Footnote(*meant), "b": Footnote("b.txt")})


def test_a_footnote_in_code_is_code():
    text = "Write `[^1]`:\n\n```\n[^1]: a.pdf\n```"
    assert split_footnotes(text) == (text, {})


def test_a_true_quote_with_the_wrong_place_gets_the_right_one(trail):
    trail.pages("lease.pdf", "Parties", "The deposit is held", "The deposit is held", via="ocr")
    found = cite(trail, 'Lease.pdf#page=9 "deposit is held"')
    assert (found.source, found.place, found.verified) == ("lease.pdf", "page=2", True)
    assert found.via == "ocr"
    assert cite(trail, 'lease.pdf#page=3 "deposit is held"').place == "page=3"


def test_each_way_to_be_unverified_is_named(trail):
    trail.pages("lease.pdf", "The deposit is held")
    trail.pages("notes.pdf", "Pets are welcome")
    trail.python("print('Total: 99')", "Total: 99")
    problems = {
        'other.pdf#page=1 "deposit is held"': "not_opened",
        'lease.pdf#page=1 "Pets are welcome"': "not_found",
        "lease.pdf#page=1": "no_quote",
        'run_python "Total: 99"': "typed",
    }
    for note, problem in problems.items():
        assert (cite(trail, note).verified, cite(trail, note).problem) == (False, problem)


def test_a_step_or_a_page_can_be_the_source(trail):
    trail.pages("https://port.example/ships", "The [old port](https://port.example/1) is closed")
    trail.python("print('total', df.x.sum())", "total 4711")
    assert cite(trail, 'http://www.port.example/ships/ "The old port is closed"').verified
    step = cite(trail, 'step 2 "total 4711"')
    assert (step.source, step.place, step.via) == ("run_python", "step=2", "computed")


def test_marks_are_numbered_as_they_are_read(trail):
    trail.pages("a.pdf", "one two")
    checked = trail.check('B[^z] A[^1] again[^z] lost[^7]\n\n[^1]: a.pdf "one"\n[^z]: a.pdf "two"')
    assert as_event(checked).marked == "B A again lost[^1][^2]"
    assert [one.quote for one in checked.citations] == ["two", "one"]
