import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_core.config.layers import settings_warnings
from agent_core.config.models import ModelSpec
from agent_core.config.settings import Grant, SettingsFile
from agent_core.errors import DeskhandError


@pytest.fixture
def settings(profile):
    return SettingsFile(profile)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_open_as_editors_save_them(settings, encoding):
    text = '{\r\n"grants": [{"kind": "read", "target": "~/Büro"}]\r\n}'
    settings.path.write_bytes(text.encode(encoding))
    assert settings.load().grants[0].target == "~/Büro"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"theme": "dark",\n}', "line .*comma"),
        (b"// mine\n{}", "line 1: JSON takes no comments"),
        (b'{"theme": "dark", "theme": "light"}', "theme is given twice"),
        (rb'{"speech_model": "C:\Users"}', "in a path must be written as"),
        (b'{"theme": "pink"}', "theme: Input should be"),
        (b'{"tiers": {"strong": {}}}', "tiers.strong.model: Field required"),
        (b"[]", "the whole"),
        (b'{"theme": "\xfc"}', "UTF-8"),
        (b'{"version": 99, "theme": 5}', "newer Deskhand"),
    ],
)
def test_settings_that_make_no_sense_are_named_and_never_overwritten(settings, content, cause):
    settings.path.write_bytes(content)
    for use in (settings.load, lambda: settings.update(lambda _: {"memory": False})):
        with pytest.raises(DeskhandError, match=cause):
            use()
    assert settings.path.read_bytes() == content


def test_unknown_fields_are_kept_and_defaults_are_not_frozen_into_the_file(settings):
    settings.path.write_text('{"mine": 1, "agent": {"execution": {"retries": 5}}}')
    settings.set_tier("strong", ModelSpec(model="local/small"))
    assert json.loads(settings.path.read_text()) == {
        "version": 1,
        "mine": 1,
        "agent": {"execution": {"retries": 5}},
        "tiers": {"strong": {"model": "local/small"}},
    }


def test_a_misspelt_field_is_named_and_survives_a_save(settings):
    tiers = {"extra-strong": {"model": "a"}, "cheap": {"model": "b", "api-base": "http://c"}}
    settings.path.write_text(json.dumps({"dailyCap": 2, "mine": 1, "tiers": tiers}))
    settings.set_tier("strong", ModelSpec(model="local/small"))
    found = {one.partition(":")[0]: one.split()[-1] for one in settings_warnings(settings.load())}
    assert found == {
        "dailyCap": "daily_cap?",
        "tiers.extra-strong": "extra_strong?",
        "tiers.cheap.api-base": "api_base?",
    }


def test_changes_made_at_once_are_all_kept(profile):
    def grant(number):
        added = Grant(kind="read", target=str(number))
        SettingsFile(profile).update(lambda now: {"grants": [*now.grants, added]})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(grant, range(12)))
    assert len(SettingsFile(profile).load().grants) == 12


@pytest.mark.parametrize(
    ("fields", "local"),
    [
        ({"model": "local/small"}, True),
        ({"model": "ollama/qwen3"}, True),
        ({"model": "ollama/gpt-oss:120b-cloud"}, False),
        ({"model": "ollama/qwen3", "api_base": "http://gpu.example:11434"}, False),
        ({"model": "openai/x", "api_base": "http://[::1]:8080/v1"}, True),
        ({"model": "openai/x", "api_base": "http://localhost.example/v1"}, False),
        ({"model": "openai/x", "api_base": "http://localhost:4000", "local": False}, False),
        ({"model": "gpt-5"}, False),
    ],
)
def test_which_models_count_as_local(fields, local):
    assert ModelSpec(**fields).is_local == local
