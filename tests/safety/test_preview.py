from agent_core.changes.plan import Change
from agent_core.changes.preview import contents_of, detail_of


def test_a_long_preview_counts_every_line_that_it_leaves_out(home):
    cells = tuple(f"A{row}: 1 → 2" for row in range(5000))
    change = Change("write", home / "a.xlsx", True, None, old=b"PK", described=cells)
    assert contents_of(change).endswith("A1999: 1 → 2\n… and 3,000 more lines")
    assert detail_of([change]).endswith("A1998: 1 → 2\n… and 3,001 more lines")
