import asyncio
from contextlib import closing

import pytest

from agent_core.config.profile import Profile
from agent_core.documents.excerpts import heading, lines
from agent_core.documents.library import Library
from agent_core.errors import DeskhandError


class Reader:
    """Reads through real helper processes, which all tests share because OCR is slow to load."""

    def __init__(self, library):
        self.library = library

    def open(self, path, password=None, **options):
        passwords = iter([password])

        async def ask(_):
            return next(passwords, None)

        return asyncio.run(self.library.open(path, ask_password=ask, **options))

    def __call__(self, path, **options):
        document = self.open(path, **options)
        return "\n".join([*heading(document), *lines(document.blocks())])

    def refusal(self, path, **options):
        with pytest.raises(DeskhandError) as raised:
            self.open(path, **options)
        assert str(raised.value).startswith(f"{path.name} can't be read: ")
        return str(raised.value)


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    with closing(Library(Profile.under(tmp_path_factory.mktemp("profile")))) as library:
        yield Reader(library)
