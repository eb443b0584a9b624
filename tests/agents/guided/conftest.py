import pytest

from tests.support.prompt_size import weakened

COSTS = "| | 2024 | 2023 |\n|-|-|-|\n| Freight | 1,911 | 1,812 |\n| Rent | 640 | 800 |\n"
SALES = "Region,Amount (net)\n" + "North,100\nSouth,7\n" * 400


@pytest.fixture
def ask(desk, home):
    (home / "costs.md").write_text(COSTS)
    (home / "sales.csv").write_text(SALES)

    async def ask(file, question="What is the amount (net)?", **options):
        with weakened(desk):
            return await desk.ask(question, files=[home / file], **options)

    return ask
