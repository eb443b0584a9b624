import pytest

from tests.support.evidence import Trail


@pytest.fixture
def trail(tmp_path):
    return Trail(tmp_path)
