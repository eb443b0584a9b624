import hashlib
import json
from dataclasses import replace

import pytest

from agent_core.errors import DeskhandError
from agent_core.hub import download
from agent_core.models.embedded.catalog import CATALOG, DEFAULT, SMALL, LocalModel
from agent_core.models.embedded.manager import EmbeddedModels
from tests.support.desk import deskhand, stored_trace
from tests.support.hub import WEIGHTS, FakeHub

CHECKSUM = hashlib.sha256(WEIGHTS).hexdigest()
TINY = LocalModel(
    title="SmolLM2 360M",
    repo="HuggingFaceTB/SmolLM2-360M-Instruct",
    file="SmolLM2-360M-Instruct-Q8_0.gguf",
    download_bytes=723_674_912,
    disk_bytes=390_000_000,
    quantize="Q8_0",
    weak=True,
)


@pytest.fixture
def hub(monkeypatch):
    with FakeHub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


def test_a_download_resumes_within_and_across_attempts(hub, home):
    hub.cut_after = 2_000_000
    with pytest.raises(DeskhandError, match="carries on from where it stopped"):
        download("open/model", "w.gguf", home, CHECKSUM)
    assert not (home / "w.gguf").exists()
    assert download("open/model", "w.gguf", home, CHECKSUM).read_bytes() == WEIGHTS
    assert hub.ranges == list(range(0, len(WEIGHTS), 2_000_000))


def test_a_server_that_ignores_ranges_still_gives_a_whole_file(hub, home):
    hub.honours_ranges = False
    (home / "w.gguf.partial").write_bytes(WEIGHTS[:1000])
    assert download("open/model", "w.gguf", home).read_bytes() == WEIGHTS


def test_a_damaged_download_is_discarded(hub, home):
    with pytest.raises(DeskhandError, match="damaged"):
        download("open/model", "w.gguf", home, "0" * 64)
    assert list(home.glob("w.gguf*")) == []


async def test_where_the_default_is_refused_the_weak_model_is_used_and_labelled(
    hub, runtime, monkeypatch
):
    small = LocalModel("Small", "open/small", "small.gguf", len(WEIGHTS), len(WEIGHTS), CHECKSUM)
    monkeypatch.setitem(CATALOG, DEFAULT, replace(small, repo="gated/large", file="large.gguf"))
    monkeypatch.setitem(CATALOG, SMALL, small)
    notices, progress = [], []
    models: EmbeddedModels = runtime.embedded_models
    had = await models.install(
        DEFAULT, lambda label, fraction: progress.append(fraction), notices.append
    )

    assert had == SMALL
    assert "HTTP 403" in notices[0]
    assert "weak" in notices[0]
    assert "GB download" in notices[1]
    assert 0 < progress[0] < progress[-1] <= 1
    models.remove(SMALL)
    assert not models.is_installed(SMALL)


async def test_too_little_disk_is_said_before_the_download(hub, runtime, monkeypatch):
    monkeypatch.setitem(CATALOG, SMALL, replace(CATALOG[SMALL], download_bytes=10**18))
    with pytest.raises(DeskhandError, match="Free some disk space"):
        await runtime.embedded_models.install(SMALL, print, print)
    assert hub.ranges == []


async def test_a_file_that_is_no_model_is_named(desk, home):
    (home / "notes.gguf").write_text("Not a model.")
    desk.use(model=f"local/{home / 'notes.gguf'}")
    assert "notes.gguf is not a GGUF model" in (await desk.ask()).error


@pytest.mark.timeout(900)
async def test_a_real_model_answers_from_a_file(model_cache, runtime, home, monkeypatch):
    monkeypatch.setitem(CATALOG, "local/tiny", TINY)
    try:
        await runtime.embedded_models.install("local/tiny", lambda **_: None, print)
    except DeskhandError as error:
        if not error.code.startswith("download_"):
            raise
        pytest.skip(f"the model can't be downloaded: {error}")
    (home / "office.txt").write_text("The office opens at nine.\nThe door code is 7351.\n")
    model = ("--model", f"local/{TINY.path(model_cache)}")
    asked = deskhand(
        "ask",
        "What is the door code?",
        "--file",
        home / "office.txt",
        *model,
        "--json",
        timeout=800,
    )

    result = json.loads(asked.stdout)
    assert "7351" in result["answer"], result
    assert result["usage"]["cost_usd"] == 0
    steps = [event for event in stored_trace(result["chat"]) if event["type"] == "model_started"]
    assert "response_format" in steps[0]["parameters"], (
        "its template drops tools, so steps are guided"
    )
