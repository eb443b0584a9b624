"""Trying a Deskhand that is installed, through its command alone."""

import json
import os
import subprocess
import time
from pathlib import Path

from agent_core import __version__
from agent_core.evaluation.desk.files import workbook
from tests.support.turns import call, say

ROOT = Path(__file__).parents[2]
LEASE = "Größe: 80 m²\nThe monthly rent is 1,450 euros.\n"
CHART = "Chart: bar\n\n| Item | Net |\n|-|-|\n| Freight | 1,577 |\n| Fuel | 910 |"
FILE_NAME = "Lease für 家.txt"
# What the tests set for themselves, and a user would not have.
_OURS = ("PYTHON", "QT_QPA", "DESKHAND_HOME", "VIRTUAL_ENV")


def built(pattern):
    found = list((ROOT / "dist").glob(pattern.format(__version__)))
    assert found, f"There is no dist/{pattern.format(__version__)}. Build it first."
    return found[0]


def earlier(pattern):
    """The last release's, if dist/ has it. Otherwise this one's, which takes the same steps."""
    others = set((ROOT / "dist").glob(pattern.format("*"))) - {built(pattern)}
    found = max(others, default=built(pattern))
    print(f"Upgrading from {found.name}")
    return found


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
        result = self._ask(provider, "What is the rent?", FILE_NAME)
        assert "Größe: 80 m²" in provider.seen()[-1].text
        assert [(one["source"], one["verified"]) for one in result["citations"]] == [
            (FILE_NAME, True)
        ]
        return result["chat"]

    def works_with_a_workbook(self, provider, edits=True):
        """A query, a chart, a recalculated edit, and a check. An edit needs a real sandbox."""
        rows = [["Item", "Net", "Gross"], ["Freight", 1577, "=B2*2"], ["Fuel", 910, "=B3*2"]]
        workbook(self.folder / "costs.xlsx", {"Costs": rows})
        edit = "w = open_workbook('costs.xlsx'); w.active['B3'] = 950; w.save('output/costs.xlsx')"
        provider.script(
            call("query_tables", sql="SELECT sum(Net) AS net FROM costs"),
            call("create_report", title="Costs", content=CHART, format="docx"),
            *[call("run_python", code=edit)] * edits,
            say("Net costs were 2,487."),
        )
        result = self._ask(provider, "Sum it, then raise fuel.", "costs.xlsx")
        assert [(one["by"], one["verdict"]) for one in result["claims"]] == [("table", "supported")]
        assert "Saved scratch/Costs.docx" in provider.seen()[-1].text
        assert ("Costs!C3: 1820 → 1900" in provider.seen()[-1].last) == edits

        (self.folder / "memo.txt").write_text("Net freight was 910.")
        checked = self.run("check", "memo.txt", "--file", "costs.xlsx", "--json", check=False)
        assert [one["verdict"] for one in json.loads(checked)["claims"]] == ["contradicted"]

    def _ask(self, provider, question, file):
        model = ["--model", provider.spec().model, "--api-base", provider.url]
        return json.loads(self.run("ask", question, "--file", file, *model, "--json"))

    def remembers(self, chat, provider):
        """Both the chat, and the setting that `use` made."""
        assert __version__ in self.run("--version")
        return chat in self.run("search", "rent") and provider.spec().model in self.run("models")
