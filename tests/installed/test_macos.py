"""The disk image, on a Mac."""

import plistlib
import subprocess
import time

import pytest

from tests.support.installed import FILE_NAME, Installed, built, wait_for
from tests.support.turns import call

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("Applications")
    volume, app = folder / "volume", folder / "Deskhand.app"
    image = built("Deskhand-{}-macos-*.dmg")
    subprocess.run(["hdiutil", "attach", "-nobrowse", "-mountpoint", volume, image], check=True)
    try:
        subprocess.run(["ditto", volume / app.name, app], check=True)
    finally:
        subprocess.run(["hdiutil", "detach", volume], check=True)
    return app


@pytest.fixture
def deskhand(app, home):
    return Installed([app / "Contents/MacOS/deskhand"], home, DESKHAND_HOME=home / "profile")


def test_it_is_signed_and_may_ask_for_the_microphone(app):
    subprocess.run(["codesign", "--verify", "--deep", "--strict", app], check=True)
    show = ["codesign", "--display", "--entitlements", "-", "--xml", app]
    assert b"audio-input" in subprocess.check_output(show)
    info = plistlib.loads((app / "Contents/Info.plist").read_bytes())
    assert info["NSMicrophoneUsageDescription"]


def test_every_part_works(deskhand, provider):
    deskhand.use(provider)
    provider.script(call("ping"))
    failed, _ = deskhand.doctor()
    failed.pop("keyring", None)  # the test's home folder has no keychain
    assert failed == {}


def test_it_queries_edits_and_checks(deskhand, provider):
    deskhand.works_with_a_workbook(provider)


def test_the_window_opens_and_a_file_question_is_answered(deskhand, provider):
    deskhand.ask_about_a_file(provider)
    with deskhand.start(FILE_NAME) as window:
        try:
            wait_for((deskhand.folder / "profile/cache/window.lock").exists)
            time.sleep(10)
            assert window.poll() is None
        finally:
            window.kill()
