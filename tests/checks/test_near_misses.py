"""The right digits under nearly the right words get no tick."""

import pytest


@pytest.mark.parametrize(
    ("answer", "is_supported"),
    [
        ("The company's total assets were 1,940 in 2024.", False),
        ("Europe's assets were 730 in 2024.", False),
        ("Europe brought in 730 in 2024.", True),
        ("The company's inventories were 415 in 2024.", True),
    ],
)
def test_a_row_that_says_whose_does_not_support_another_quantity(trail, answer, is_supported):
    trail.file(
        "sales.csv", "Area,2024,2023\nAsia,1210,990\nEurope,730,640\nTotal Company,1940,1630"
    )
    trail.file("balance.csv", "Item,2024,2023\nInventories,415,380\nTotal assets,5120,4870\n")
    assert (trail.check(answer).claims[0].verdict == "supported") == is_supported


@pytest.mark.parametrize(
    "source",
    [
        "| Item | 2024 | 2023 |\n|-|-|-|\n| {} | 730 | 640 |\n| Rent | 118 | 112 |",
        "| Year | {} |\n|-|-|\n| 2024 | 730 |\n| 2023 | 640 |",
        "In 2024, {} reached 730, because of higher rates.",
    ],
)
@pytest.mark.parametrize(
    ("label", "said", "is_supported"),
    [
        ("Accrued interest expense", "Accrued interest income", False),
        ("United States shipments", "United Kingdom shipments", False),
        ("Accrued interest expense", "Accrued interest costs", True),
        ("Accrued interest expense", "Acme's accrued interest expense", True),
    ],
)
def test_a_name_with_a_word_swapped_gets_no_tick(trail, source, label, said, is_supported):
    trail.file("notes.md", f"Acme Ltd\n\n{source.format(label)}")
    [claim] = trail.check(f"{said} came to 730 in 2024.").claims
    assert claim.verdict == ("supported" if is_supported else "unchecked")


REPORT = """Annual report of Acme Ltd

| | 2024 | 2023 |
|-|-|-|
| Net sales | 8,410 | 7,960 |
| % of worldwide sales | 100% | 100% |
| Gross margin | 41.5% | 40.2% |
| Income before tax | 930 | 870 |
| Goodwill | 2,215 | 2,190 |

| | Three months ended March 31, 2024 | Three months ended March 31, 2023 |
|-|-|-|
| Freight | 612 | 587 |

The company had 5,310 staff, with 1,240 based in Spain and 4,070 based abroad.
"""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Acme's net sales hit 8,410 in 2024.", "Bolt's net sales hit 8,410 in 2024."),
        ("Worldwide sales were 8,410 in 2024.", "Online sales were 8,410 in 2024."),
        ("Sales were 8,410 in 2024.", "Sales in China were 8,410 in 2024."),
        ("Net sales grew to 8,410 in 2024.", "Net sales grew by 8,410 in 2024."),
        ("Goodwill was 2,215 in 2024.", "Goodwill impairment was 2,215 in 2024."),
        ("Goodwill was 2,215 at December 31, 2024.", "Goodwill was 2,215 in June 2024."),
        ("Gross margin widened to 41.5% in 2024.", "Net margin widened to 41.5% in 2024."),
        ("Income before tax was 930 in 2024.", "Income after tax was 930 in 2024."),
        ("Freight was 612 in the first quarter of 2024.", "Freight was 612 in 2024."),
        ("It had 1,240 staff based in Spain.", "It had 4,070 staff based in Spain."),
        ("It had 1,240 staff based in Spain.", "It had 1,240 staff based outside Spain."),
    ],
)
def test_a_word_that_makes_it_another_figure_costs_the_tick(trail, right, wrong):
    trail.file("report.md", REPORT)
    first = (trail.check(answer).claims[0] for answer in (right, wrong))
    assert [claim.verdict == "supported" for claim in first] == [True, False]


def test_the_word_is_named_and_another_table_raises_no_doubt(trail):
    trail.file("report.md", REPORT)
    trail.file("division.csv", "Item,2024,2023\nSales,1130,990\nRent,118,112\n")
    [claim] = trail.check("Online sales were 8,410 in 2024.").claims
    assert (claim.verdict, "does not say “Online”" in claim.reason) == ("unchecked", True)
    assert trail.check("Revenue was 8,410 in 2024.").claims[0].verdict == "supported"


LEASE = """Lease between Harbor Ltd (the Landlord) and Pine GmbH (the Tenant)

The base rent is 4,250 per month. The service charge is 610 per quarter.

The Landlord's liability shall not exceed 250,000. The Tenant may give 90 days of notice.

The term begins on 1 March 2025 and ends on 28 February 2030.

In all, 412 spaces are for cars and 398 are for bicycles.
"""


@pytest.mark.parametrize(
    ("claim", "right", "wrong", "verdict"),
    [
        ("The base rent is 4,250 {}.", "a month", "a year", "contradicted"),
        ("The {} base rent is 4,250.", "monthly", "annual", "contradicted"),
        ("The Tenant may give 90 {} of notice.", "days", "years", "contradicted"),
        ("The {}'s liability shall not exceed 250,000.", "Landlord", "Tenant", "unchecked"),
        ("The term {} on 28 February 2030.", "ends", "begins", "unchecked"),
        ("The term {} on 1 March 2025.", "begins", "ends", "unchecked"),
        ("There are 398 spaces for {}.", "bicycles", "cars", "contradicted"),
    ],
)
def test_a_sentence_supports_only_what_it_says_of_that_figure(trail, claim, right, wrong, verdict):
    trail.file("lease.txt", LEASE)
    found = [trail.check(claim.format(one)).claims[0].verdict for one in (right, wrong)]
    assert found == ["supported", verdict]


def test_a_total_does_not_vouch_for_its_own_part(trail):
    trail.file("sales.csv", "Item,2024,2023\nSales,412,436\nRent,118,112\n")
    answer = (
        "Online sales were 412 in 2024. Sales were 412 in 2024 and 436 in 2023, a total of 848."
    )
    verdicts = [claim.verdict for claim in trail.check(answer).claims]
    assert verdicts == ["unchecked", *["supported"] * 3]


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("The North's revenue was 618.", "unchecked"),
        ("The North's revenue was 618 in Q1.", "supported"),
        ("The South's revenue was 582.", "supported"),
    ],
)
def test_one_of_a_groups_rows_is_not_the_group(trail, answer, verdict):
    trail.file("sales.csv", "Region,Quarter,Revenue\nNorth,Q1,618\nNorth,Q2,654\nSouth,Q1,582\n")
    assert trail.check(answer).claims[0].verdict == verdict


@pytest.mark.parametrize(
    ("answer", "is_supported"),
    [
        ("Revenue was 618 in 2024.", False),
        ("| Year | Revenue |\n|-|-|\n| 2024 | 618 |", False),
        ("Revenue in Europe was 618 in 2024.", True),
        ("Revenue was 1,272 in 2024.", True),
    ],
)
def test_one_of_a_years_columns_is_not_the_year(trail, answer, is_supported):
    header = "| | 2024 Europe | 2024 Asia | 2024 Consolidated |\n|-|-|-|-|"
    rows = "| Revenue | 618 | 654 | 1,272 |\n| Rent | 118 | 112 | 230 |"
    trail.file("report.md", f"Annual report of Acme Ltd\n\n{header}\n{rows}")
    assert (trail.check(answer).claims[0].verdict == "supported") == is_supported
