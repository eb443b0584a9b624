"""Trying a Deskhand that is installed, through its command alone."""

import json
import os
import subprocess
import time
from pathlib import Path

from agent_core import __version__
from tests.support.turns import call, say

ROOT = Path(__file__).parents[2]
LEASE = "Größe: 80 m²\nThe monthly rent is 1,450 euros.\n"
FILE_NAME = "Lease für 家.txt"
# What the tests set for themselves, and a user would not have.
_OURS = ("PYTHON", "QT_QPA", "DESKHAND_HOME", "VIRTUAL_ENV")


def built(pattern):
    found = list((ROOT / "dist").glob(pattern.format(__version__)))
    assert found, f"There is no dist/{pattern.format(__version__)}. Build it first."
    return found[0]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"{condition} did not come true"
        time.sleep(0.2)
    return found


class Installed:
    def __init__(self, command, folder, **variables):
        """It runs in `folder`, which is outside the checkout."""
        self.command, self.folder = [*map(str, command)], folder
        kept = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
        self.env = kept | {name: str(value) for name, value in variables.items()}

    def run(self, *words, stdin="", check=True):
        done = subprocess.run(
            [*self.command, *map(str, words)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            env=self.env,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def start(self, *words):
        return subprocess.Popen([*self.command, *words], cwd=self.folder, env=self.env)

    def use(self, provider):
        provider.script(call("ping"))
        self.run("models", "use", provider.spec().model, "--api-base", provider.url)

    def doctor(self, *only):
        """What failed, and what passed."""
        words = [word for name in only for word in ("--only", name)]
        found = json.loads(self.run("doctor", "--json", *words, check=False))
        print(json.dumps(found, indent=2))
        return [
            {name: one["detail"] for name, one in found.items() if one["ok"] is ok}
            for ok in (False, True)
        ]

    def ask_about_a_file(self, provider):
        """Returns the chat's id."""
        (self.folder / FILE_NAME).write_text(LEASE, encoding="utf-8")
        quote = f'[^1]: {FILE_NAME}#line=2 "monthly rent is 1,450 euros"'
        provider.script(say(f"The rent is 1,450 euros.[^1]\n\n{quote}"))
        model = ["--model", provider.spec().model, "--api-base", provider.url]
        asked = self.run("ask", "What is the rent?", "--file", FILE_NAME, *model, "--json")
        result = json.loads(asked)
        assert "Größe: 80 m²" in provider.seen()[-1].text
        assert [(one["source"], one["verified"]) for one in result["citations"]] == [
            (FILE_NAME, True)
        ]
        return result["chat"]

    def remembers(self, chat, provider):
        """Both the chat, and the setting that `use` made."""
        return chat in self.run("search", "rent") and provider.spec().model in self.run("models")
