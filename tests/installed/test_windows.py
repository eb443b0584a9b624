"""The installer, on Windows or under Wine. It really installs Deskhand for this user."""

import ctypes
import os
import subprocess
import winreg
from pathlib import Path

import pytest
from PIL import ImageGrab

from tests.support.installed import FILE_NAME, ROOT, Installed, built, earlier, wait_for
from tests.support.systems import UNDER_WINE
from tests.support.turns import call

pytestmark = pytest.mark.timeout(3600)

FOLDER = Path(os.environ["LOCALAPPDATA"], "Programs", "Deskhand")
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Deskhand.lnk")
# Without the folders of the Python that runs these tests.
AS_A_USER = {"PATH": rf"{os.environ['SYSTEMROOT']}\System32", "WINEPATH": ""}
AS_A_USER["USERPROFILE"] = os.environ["USERPROFILE"]  # by which Windows finds its folders


def install(release=built):
    return subprocess.call([release("Deskhand-{}-windows-*.exe"), "/S"], env=os.environ | AS_A_USER)


def uninstall():
    subprocess.run([FOLDER / "uninstall.exe", "/S"], env=os.environ | AS_A_USER, check=True)
    # It goes on from a copy of itself, and this key is the last to go.
    key = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Deskhand"
    wait_for(lambda: registry(key, "DisplayName") is None, 600)


def registry(key, name):
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return winreg.QueryValueEx(opened, name)[0]
    except FileNotFoundError:
        return None


def offered_for_pdf():
    return registry(r"Software\Classes\.pdf\OpenWithProgids", "Deskhand.File") is not None


@pytest.fixture(scope="module")
def path_before():
    assert not FOLDER.exists(), "These tests would replace the Deskhand that is installed."
    before = registry("Environment", "Path") or ""
    assert install() == 0
    yield before
    if FOLDER.exists():
        uninstall()


@pytest.fixture
def deskhand(path_before, home):
    return Installed([FOLDER / "deskhand.exe"], home, DESKHAND_HOME=home / "profile", **AS_A_USER)


def test_it_is_in_the_start_menu_in_open_with_and_on_the_path(path_before):
    assert SHORTCUT.exists()
    assert offered_for_pdf()
    command = registry(r"Software\Classes\Deskhand.File\shell\open\command", "")
    assert command == rf'"{FOLDER}\deskhandw.exe" "%1"'
    assert registry("Environment", "Path").split(";")[-1] == str(FOLDER)


def test_every_part_works(deskhand, provider):
    deskhand.use(provider)
    provider.script(call("ping"))
    failed, passed = deskhand.doctor()
    if UNDER_WINE:  # which has no AppContainer
        assert "drew a plot" in failed.pop("sandbox")
    assert failed == {}
    assert "Windows" in passed["keyring"]


def test_it_queries_edits_and_checks(deskhand, provider):
    deskhand.works_with_a_workbook(provider, edits=not UNDER_WINE)  # the doctor edits one there


def test_the_window_opens_and_holds_off_the_installer(deskhand, provider):
    deskhand.ask_about_a_file(provider)
    deskhand.command = [str(FOLDER / "deskhandw.exe")]
    documents = deskhand.folder / "profile" / "data" / "documents"
    (deskhand.folder / "new.txt").write_text("For a helper of the window to read.")
    before = len(list(documents.glob("*.sqlite")))
    with deskhand.start(FILE_NAME, "new.txt") as window:
        try:
            wait_for(lambda: ctypes.windll.user32.FindWindowW(None, "Deskhand"))
            wait_for(lambda: len(list(documents.glob("*.sqlite"))) > before)
            assert install() == 2
        finally:
            ImageGrab.grab().save(ROOT / "build" / "windows" / "window.png")
            window.kill()


def test_upgrading_and_uninstalling_keep_chats_and_settings(path_before, deskhand, provider):
    assert install(earlier) == 0
    chat = deskhand.ask_about_a_file(provider)
    deskhand.use(provider)
    (outdated := FOLDER / "_internal" / "outdated.dll").touch()
    assert install() == 0
    assert not outdated.exists()
    assert deskhand.remembers(chat, provider)

    (kept := Path(os.environ["LOCALAPPDATA"], "deskhand", "kept-by-a-test")).mkdir(parents=True)
    uninstall()
    kept.rmdir()  # the usual profile's folder is still there
    assert (FOLDER.exists(), SHORTCUT.exists(), offered_for_pdf()) == (False, False, False)
    assert registry("Environment", "Path") == path_before
