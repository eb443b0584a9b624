import hashlib
import json
from dataclasses import replace

import pytest

from agent_core.commands import RunOptions, RunSpec
from agent_core.config.models import ModelSpec
from agent_core.doctor import tiny_model
from agent_core.errors import DeskhandError
from agent_core.hub import download
from agent_core.models.dialects import in_dialect
from agent_core.models.embedded.catalog import (
    CATALOG,
    DEFAULT,
    DESCRIPTION_FILES,
    MEDIUM,
    SMALL,
    Decoding,
    LocalModel,
    suggested,
)
from agent_core.models.embedded.manager import EmbeddedModels
from agent_core.models.gateway import Endpoint
from tests.support.desk import deskhand, stored_trace
from tests.support.hub import WEIGHTS, FakeHub
from tests.support.prompt_size import weakened
from tests.support.turns import step

CHECKSUM = hashlib.sha256(WEIGHTS).hexdigest()
TINY = LocalModel(
    title="SmolLM2 360M",
    repo="HuggingFaceTB/SmolLM2-360M-Instruct",
    file="SmolLM2-360M-Instruct-Q8_0.gguf",
    sources={**DESCRIPTION_FILES, "model.safetensors": None},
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


async def test_where_the_default_is_refused_the_next_best_is_used(hub, runtime, monkeypatch):
    medium = LocalModel("M", "open/m", "m.gguf", {"m.gguf": CHECKSUM}, len(WEIGHTS), len(WEIGHTS))
    monkeypatch.setitem(CATALOG, DEFAULT, replace(medium, repo="gated/large", file="large.gguf"))
    monkeypatch.setitem(CATALOG, MEDIUM, medium)
    notices, progress = [], []
    models: EmbeddedModels = runtime.embedded_models
    had = await models.install(
        DEFAULT, lambda label, fraction: progress.append(fraction), notices.append
    )

    assert had == MEDIUM
    assert "HTTP 403" in notices[0]
    assert "GB download" in notices[1]
    assert 0 < progress[0] < progress[-1] <= 1
    models.remove(MEDIUM)
    assert not models.is_installed(MEDIUM)

    CATALOG[SMALL].path(runtime.profile.models).touch()
    assert await models.install(DEFAULT, print, notices.append) == SMALL, "it is here already"
    assert "weak" in notices[-1]


@pytest.mark.parametrize(("memory", "name"), [(4e9, SMALL), (8.2e9, MEDIUM), (16.5e9, DEFAULT)])
def test_the_model_that_is_suggested_fits_the_memory(memory, name):
    assert suggested(memory) == name


@pytest.mark.parametrize("decoding", [Decoding(), CATALOG[DEFAULT].decoding])
def test_a_built_in_model_never_thinks_or_writes_without_a_limit(decoding):
    endpoint = Endpoint("m", "openai/embedded", "embedded", local=True, decoding=decoding)
    _, free = in_dialect(endpoint, [{"role": "user", "content": "Hi"}], {"max_tokens": None}, ())
    assert free["extra_body"]["chat_template_kwargs"]["enable_thinking"] is False
    assert (free["temperature"], free["max_tokens"]) == (0.7, 2048)


async def test_the_fixed_prefix_outlasts_the_engine_and_nothing_after_it_is_stored(runtime, home):
    tiny_model.write(str(home / "tiny.gguf"))
    spec, gateway = ModelSpec(model=f"local/{home / 'tiny.gguf'}"), runtime._services.gateway
    messages = [{"role": "system", "content": "Be brief. " * 12}]
    messages.append({"role": "user", "content": "A secret. " * 4})

    async def cached_after_a_start():
        endpoint = await gateway.connect(spec, lambda **_: None, print)
        request = gateway.build_request(endpoint, messages[:1], {})
        await gateway.read_ahead(endpoint, *request, print, fixed=1, is_open=True)
        request = gateway.build_request(endpoint, messages, {"max_tokens": 1})
        usage = (await gateway.attempt(endpoint, *request, None)).usage
        gateway.embedded.close()
        [stored] = (runtime.profile.models / "prefixes").iterdir()
        return usage.cached_tokens, stored.stat().st_mtime_ns, usage.input_tokens

    first = await cached_after_a_start()
    assert 120 <= first[0] <= first[2] - 40
    assert await cached_after_a_start() == first, "it was restored, and not read and stored again"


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


async def test_reading_ahead_gives_the_engine_the_start_of_the_real_prompt(desk, provider, home):
    (home / "lease.txt").write_text("The rent is 900.")
    gateway, read = desk.runtime._services.gateway, []

    async def read_ahead(endpoint, messages, *_, is_open=False, **__):
        read.extend([messages] * is_open)

    provider.script(step("final_answer", answer="900."))
    desk.use(local=True)
    spec = RunSpec(files=(str(home / "lease.txt"),), options=RunOptions(tiers=desk.tiers))
    gateway.read_ahead, gateway.embedded.is_at_hand = read_ahead, lambda _: True
    with weakened(desk):
        await desk.runtime.read_ahead(spec)
        assert not desk.runtime.chats.recent()
        await desk.ask("What is the rent?", files=[home / "lease.txt"])
    ahead = "".join(message["content"] for message in read[0])
    sent = "".join(message["content"] for message in provider.seen()[0].body["messages"])
    assert "The rent is 900." in ahead
    assert sent.startswith(ahead)
