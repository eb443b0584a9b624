import pytest


@pytest.fixture
def notes(home):
    """A folder of twenty files, each with a code of its own and about 1,500 characters."""
    folder = home / "notes"
    folder.mkdir()
    for number in range(20):
        filler = "Nothing else of note happened on that day. " * 35
        (folder / f"{number}.txt").write_text(f"The code is K{number}Q.\n{filler}\n")
    return folder
