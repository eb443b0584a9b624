"""The order of the steps, against stand-ins for Apple's programs. None of this has met a Mac."""

import json
import os
import plistlib
import sys
from importlib import import_module

import pytest

from tests.support.installed import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are scripts")

CREDENTIALS = {"APPLE_ID": "a@example.com", "APPLE_TEAM_ID": "T", "APPLE_APP_PASSWORD": "hush"}


@pytest.fixture
def pack(home, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    for_macos = import_module("for_macos")
    (libraries := home / "Deskhand.app/Contents/Frameworks").mkdir(parents=True)
    (libraries / "libpython.dylib").write_bytes(for_macos.MACH_O[0])
    (libraries / "notes.txt").write_text("No code")
    monkeypatch.setattr(for_macos, "BUILD", home)
    monkeypatch.setattr(for_macos, "frozen_folder", lambda _: home / "Deskhand.app")
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")

    def pack(verdict="Accepted", **variables):
        for name in ("APPLE_SIGNING_IDENTITY", *CREDENTIALS):
            monkeypatch.setenv(name, variables.get(name, ""))
        for program in ("codesign", "hdiutil", "xcrun"):
            answer = json.dumps({"status": verdict})
            (home / program).write_text(f"#!/bin/sh\necho {program} $@ >>~/log; echo '{answer}'")
            (home / program).chmod(0o755)
        for_macos.pack(quick=True)
        return (home / "log").read_text().splitlines()

    return pack


def test_without_credentials_it_is_signed_ad_hoc(pack):
    libraries, app, _, image = pack()
    assert libraries.startswith("codesign --force --sign - /")
    assert (libraries.endswith("libpython.dylib"), "notes.txt" in libraries) == (True, False)
    assert "--entitlements" in app
    assert image.startswith("hdiutil create")
    assert plistlib.loads((ROOT / "packaging/macos/entitlements.plist").read_bytes())


def test_with_credentials_it_is_hardened_notarised_and_stapled(pack):
    steps = pack(APPLE_SIGNING_IDENTITY="Us", **CREDENTIALS)
    assert all("--sign Us --options runtime" in step for step in steps[:2])
    assert [step.split()[1] for step in steps[3:]] == ["create", "--sign", "notarytool", "stapler"]


def test_a_refusal_or_a_missing_credential_fails_the_build(pack):
    with pytest.raises(SystemExit, match="did not notarise"):
        pack("Invalid", APPLE_SIGNING_IDENTITY="Us", **CREDENTIALS)
    with pytest.raises(SystemExit, match="also set APPLE_SIGNING_IDENTITY"):
        pack(**CREDENTIALS)
