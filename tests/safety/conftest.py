import pytest

from tests.support.sandbox import Bench


@pytest.fixture
def bench(profile, home):
    bench = Bench(profile, home)
    yield bench
    bench.sandbox.close()
