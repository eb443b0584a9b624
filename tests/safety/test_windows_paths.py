import sys
from pathlib import PureWindowsPath

import pytest

from agent_core.errors import DeskhandError
from agent_core.safety.windows_paths import plain, require_ordinary
from tests.support.turns import call

KNOWN = [PureWindowsPath(r"C:\Users\ann"), PureWindowsPath(r"\\Office\shared\2025")]


@pytest.mark.parametrize(
    ("spelt", "usual"),
    [
        (r"\\?\C:\Users\ann\.ssh", r"C:\Users\ann\.ssh"),
        ("//./c:/Users", "c:/Users"),
        (r"\\?\UNC\office\shared", r"\\office\shared"),
        (r"C:\.gnupg\x::$DATA", r"C:\.gnupg\x"),
        (r"D:\a.txt", r"D:\a.txt"),
    ],
)
def test_rules_see_a_files_usual_name(spelt, usual):
    assert plain(spelt) == usual


@pytest.mark.parametrize(
    "text",
    [r"D:\a\b.txt", "c:/a", "~/console.txt", r"docs\null", r"\\office\other\a", "a.zip/b", ""],
)
def test_ordinary_paths_pass(text):
    require_ordinary(text, KNOWN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("NUL", "keeps for a device"),
        (r"C:\docs\con .txt", "keeps for a device"),
        ("aux/notes.txt", "keeps for a device"),
        ("Meeting 10:30.txt", "colon"),
        ("C:notes.txt", "current folder"),
        (r"\\.\pipe\x", "device path"),
        (r"\??\C:\x", "device path"),
        (r"\\files.invalid\share\a", "server"),
        ("//files.invalid", "server"),
    ],
)
def test_what_is_no_ordinary_file_is_refused(text, cause):
    with pytest.raises(DeskhandError, match=cause):
        require_ordinary(text, KNOWN)


@pytest.mark.skipif(sys.platform != "win32", reason="these are Windows' spellings")
async def test_tools_take_windows_spellings_and_refuse_devices(desk, home):
    (docs := home / "Docs").mkdir()
    (docs / "Köln.txt").write_text("forty-two")
    for spelt in (r"~\Docs\Köln.txt", rf"{docs}\Köln.txt".upper(), f"{docs.as_posix()}/köln.txt"):
        assert "forty-two" in (await desk.tool(call("read_file", path=spelt), write=[docs])).output
    for name in ("nul", "Meeting 10:30.txt"):
        done = await desk.tool(call("write_file", path=name, content="x"), write=[docs])
        assert "Choose another name" in done.output
    assert [file.name for file in docs.iterdir()] == ["Köln.txt"]
