"""The .deb and the tarball, in a clean Debian. Run as root, with debootstrap, Xvfb and xdotool."""

import os
import shutil
import subprocess

import pytest
from PIL import ImageGrab

from tests.conftest import MODEL_CACHE
from tests.support.clean_root import HOME, CleanRoot
from tests.support.installed import FILE_NAME, ROOT, Installed, built, earlier, wait_for
from tests.support.turns import call, say

pytestmark = pytest.mark.timeout(1800)

INSTALL = ("apt-get", "install", "--yes", "--no-install-recommends")
WITH_A_KEYRING = (
    'printf secret | gnome-keyring-daemon --unlock --components=secrets >/dev/null; exec "$@"'
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = CleanRoot(tmp_path_factory.mktemp("debian") / "root")
    root.run("apt-get", "update")
    root.run(*INSTALL, root.bring(built("deskhand_{}_*.deb")))
    assert not list(root.folder.glob("usr/bin/python*"))
    yield root
    shutil.rmtree(root.folder)


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def deskhand(root, display):
    return Installed(root.as_user("deskhand", DISPLAY=display), root.home)


def test_every_part_works_with_the_dependencies_alone(root, deskhand, provider):
    if (whisper := MODEL_CACHE / "whisper-tiny").exists():  # in the default model's place
        shutil.copytree(whisper, root.home / ".local/share/deskhand/models/whisper-base")
        root.run("chown", "-R", "user:", HOME)
    deskhand.use(provider)
    provider.script(call("ping"))
    failed, passed = deskhand.doctor()
    assert list(failed) == ["keyring"]
    assert "landlock" in passed["sandbox"]
    assert "(xcb)" in passed["window"]
    assert ("Transcribed" in passed["speech"]) == whisper.exists()


def test_the_recommended_packages_bring_bubblewrap_and_a_keyring(root):
    root.run(*INSTALL, "bubblewrap", "gnome-keyring", "dbus-x11")
    session = ["dbus-run-session", "sh", "-c", WITH_A_KEYRING, "sh", "deskhand"]
    failed, passed = Installed(root.as_user(*session), root.home).doctor("sandbox", "keyring")
    assert failed == {}
    assert "bubblewrap" in passed["sandbox"]


def test_it_queries_edits_and_checks(deskhand, provider):
    deskhand.works_with_a_workbook(provider)


def test_the_window_opens_and_answers(deskhand, display, provider):
    def xdotool(*words):
        env = {**os.environ, "DISPLAY": display}
        return subprocess.run(["xdotool", *words], env=env, capture_output=True).stdout.split()

    deskhand.ask_about_a_file(provider)
    provider.script(then=say("It is 1,450 euros."))
    deskhand.use(provider)
    with deskhand.start(FILE_NAME) as window:
        try:
            found = wait_for(lambda: xdotool("search", "--onlyvisible", "--name", "^Deskhand$"))
            xdotool("windowfocus", "--sync", found[0], "sleep", "5", "type", "How much a month?")
            xdotool("key", "Return")
            wait_for(lambda: "How much a month?" in provider.seen()[-1].text)
            assert "1,450 euros" in provider.seen()[-1].text
            wait_for(lambda: "How much" in deskhand.run("search", "euros"))
        finally:
            ImageGrab.grab(xdisplay=display).save(ROOT / "build" / "linux" / "window.png")
            window.kill()


def test_the_menu_offers_it_for_files(root):
    share = root.folder / "usr/share"
    subprocess.run(["desktop-file-validate", share / "applications/deskhand.desktop"], check=True)
    root.run(*INSTALL, "desktop-file-utils")
    assert "application/pdf=deskhand.desktop" in (share / "applications/mimeinfo.cache").read_text()
    assert (share / "icons/hicolor/256x256/apps/deskhand.png").exists()
    assert "x264" in root.run("cat", "/usr/share/doc/deskhand/copyright")


def test_upgrading_and_removing_keep_chats_and_settings(root, provider):
    own = {"DESKHAND_HOME": f"{HOME}/upgraded"}  # an earlier release refuses the others' profile
    deskhand = Installed(root.as_user("deskhand", **own), root.home)
    root.run(*INSTALL, "--allow-downgrades", root.bring(earlier("deskhand_{}_*.deb")))
    chat = deskhand.ask_about_a_file(provider)
    deskhand.use(provider)
    root.run("install", "-D", "/dev/null", "/etc/apparmor.d/abi/4.0")  # Ubuntu's marker
    root.run(*INSTALL, "--reinstall", root.bring(built("deskhand_{}_*.deb")))
    assert deskhand.remembers(chat, provider)
    assert "userns" in (root.folder / "etc/apparmor.d/deskhand").read_text()

    root.run("apt-get", "purge", "--yes", "deskhand")
    assert root.run("find", "/usr", "/etc", "-iname", "*deskhand*") == ""
    assert not (root.folder / "opt/deskhand").exists()

    tarball = root.bring(built("deskhand-{}-linux-*.tar.xz"))
    root.run(*INSTALL, "xz-utils")
    unpack = f'mkdir "my apps" && tar -xf {tarball} -C "my apps" && my*/deskhand/add-to-menu'
    subprocess.run(root.as_user("sh", "-c", unpack), check=True)
    unpacked = Installed(root.as_user(f"{HOME}/.local/bin/deskhand", **own), root.home)
    assert unpacked.remembers(chat, provider)
    assert unpacked.doctor("sandbox", "window")[0] == {}
    entry = root.home / ".local/share/applications/deskhand.desktop"
    subprocess.run(["desktop-file-validate", entry], check=True)
