import json
import shutil

import pytest

from agent_core.config.models import ModelSpec
from agent_core.config.settings import SettingsFile
from agent_core.doctor import examination, reading
from agent_core.doctor.examination import Check, examine
from agent_core.documents.kinds import kind_of
from agent_core.documents.readers.choice import READERS
from agent_core.storage.database import Database
from tests.support.desk import deskhand
from tests.support.turns import call


async def check(profile, name):
    [finding] = [finding async for finding in examine(profile, [name])]
    return finding


@pytest.mark.timeout(600)
def test_each_part_is_tried_and_nothing_is_left_behind(profile, provider):
    provider.script(call("ping"))
    SettingsFile(profile).set_tier("strong", provider.spec())
    done = deskhand("doctor", "--json", timeout=590)
    found = json.loads(done.stdout)
    failed = {name: one["detail"] for name, one in found.items() if not one["ok"]}
    assert (list(failed), done.returncode) == (["keyring"], 1), failed
    assert "Install GNOME Keyring" in failed["keyring"]
    assert {"readers", "ocr", "speech", "sandbox", "storage", "model"} < found.keys()
    assert "Nothing was transcribed" in found["speech"]["detail"]
    assert len(provider.seen()) == 1
    assert not list(profile.data.glob("documents/*")) + list(profile.models.glob("*"))


def test_there_is_a_sample_for_every_reader():
    groups = ("documents", "pictures", "recordings")
    kinds = {kind_of(file) for group in groups for file in reading.samples(group)}
    assert {READERS[kind] for kind in kinds - {"locked"}} == set(READERS.values())


async def test_a_misread_or_unreadable_sample_fails(profile, home, monkeypatch):
    (home / "wrong.txt").write_text("Something else")
    (home / "cut.docx").write_bytes(b"PK\x03\x04")
    monkeypatch.setattr(reading, "samples", lambda _: [home / "wrong.txt", home / "cut.docx"])
    _, ok, detail = await check(profile, "readers")
    assert not ok
    assert "wrong.txt was misread" in detail
    assert "cut.docx" in detail


async def test_a_damaged_database_is_found_and_left_alone(profile):
    Database(profile.database).close()
    whole = profile.database.read_bytes()
    profile.database.write_bytes(damaged := whole[:-4096] + b"\xff" * 4096)
    _, ok, detail = await check(profile, "storage")
    assert (ok, "Restore a backup" in detail) == (False, True)
    assert profile.database.read_bytes() == damaged


async def test_settings_that_have_no_effect_are_not_called_sound(profile):
    grants = [{"kind": "reed", "target": "~"}]
    SettingsFile(profile).update(lambda _: {"grants": grants, "daily-cap": 2})
    _, ok, detail = await check(profile, "storage")
    assert (ok, "allows nothing" in detail, "Did you mean daily_cap?" in detail) == (True,) * 3


def test_broken_settings_fail_storage_and_spare_the_rest(profile):
    SettingsFile(profile).path.write_text("{")
    done = deskhand("doctor", "--only", "storage", "--only", "speech")
    storage, speech = done.stdout.splitlines()
    assert storage.startswith("FAILED storage")
    assert "settings.json" in storage
    assert speech.startswith("ok     speech")


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        (None, "deskhand models use"),
        ("local/small", "deskhand models download local/small"),
        ("openai/gpt-4o", "OPENAI_API_KEY"),
    ],
)
async def test_a_model_that_cannot_answer_is_told_with_its_remedy(profile, model, remedy):
    if model:
        SettingsFile(profile).set_tier("strong", ModelSpec(model=model))
    _, ok, detail = await check(profile, "model")
    assert (ok, remedy in detail) == (False, True)


async def test_a_model_elsewhere_is_not_called(profile, provider):
    SettingsFile(profile).set_tier("strong", provider.spec(local=False))
    _, ok, detail = await check(profile, "model")
    assert (ok, "not called" in detail, provider.requests) == (True, True, [])


async def test_a_speech_model_that_is_there_is_really_used(profile):
    (model := profile.models / "whisper-base").mkdir(parents=True)
    for name in ("model.bin", "tokenizer.json"):
        shutil.copy(reading.samples("recordings")[0], model / name)
    _, ok, detail = await check(profile, "speech")
    assert (ok, f"Delete {model}" in detail) == (False, True)


async def test_a_missing_system_library_is_named(profile, monkeypatch):
    async def load(_):
        raise ImportError("libgomp.so.1: cannot open shared object file: No such file")

    monkeypatch.setitem(examination.CHECKS, "engine", Check(load))
    assert "system package that has libgomp.so.1." in (await check(profile, "engine")).detail
