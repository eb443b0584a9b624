import json

import pytest

from agent_core.errors import DeskhandError
from agent_core.evaluation.scoring import gaia_match
from agent_core.evaluation.suites import Selection, open_suite
from agent_core.evaluation.tasks import Problem, load_problems
from tests.support.gaia import parquet

ROWS = [
    {"task_id": "007", "Question": "Größe,\nbitte?", "Level": 1, "Final answer": "NA"},
    {"task_id": "b", "Question": "Sum?", "Level": 2, "Final answer": "0", "file_name": "ü.txt"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
TABLE = 'task_id,Question,Level,Final answer,file_name\n007,"Größe,\nbitte?",1,NA\nb,Sum?,2,0,ü.txt'


@pytest.fixture
def load(home):
    (home / "ü.txt").write_text("1")

    def load(content):
        (home / "tasks").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_problems(home / "tasks")

    return load


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
        json.dumps(ROWS, indent=2),
        f"```json\n{LINES}```\n",
        TABLE,
        f"# Our tests\nLevel,mixed\n{TABLE}",
        TABLE.replace(",1,", ",1.0,").replace(",2,", ",２,"),
        f"My tasks\n\n{TABLE}\n,,,,\n".encode("utf-8-sig"),
        'Task ID;question;level;Final Answer;File name\n007;"Größe,\nbitte?";1;NA;\n'
        "b;Sum?;2;0;ü.txt".encode("cp1252"),
        parquet(ROWS),
    ],
    ids=str.split("lines utf-16 array fenced csv commented levels titled german parquet"),
)
def test_every_format_gives_the_same_tasks(load, home, content):
    assert load(content) == [
        Problem("007", "Größe,\nbitte?", "NA", "1"),
        Problem("b", "Sum?", "0", "2", (home / "ü.txt",)),
    ]


def third(**fields):
    return LINES + json.dumps({"task_id": "c", "Question": "?", "Final answer": 1, **fields})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE.replace("Final answer", "Result"), 'Line 1: the column "Final answer" is missing'),
        (LINES + '{"task_id": "c"}', 'Line 3: the column "Question" is missing'),
        (third(task_id="b"), "Line 3: the task_id b is a duplicate of line 2"),
        (third(Question=" "), 'Line 3: "Question" is empty'),
        (third(file_name="gone.pdf"), "Line 3: the attachment gone.pdf is missing"),
        (third(file_name=".."), "Line 3: the attachment .. is outside"),
        (third(file_name="."), "Line 3: the attachment . holds the answers"),
        (LINES + '{"task_id": "c", "task_id": "d"}', "Line 3: task_id is given twice"),
        (third()[:-9], "Line 3: it is not JSON"),
        (LINES.replace("}", "", 1), "Line 1: it is not JSON"),
        (json.dumps(ROWS, indent=2).replace('txt"', 'txt",'), "Line 13: .*no comma after the last"),
        (TABLE + "\nc,One, two?,1,3,,x", "Line 5: it has more cells than the header"),
        (parquet([*ROWS, ROWS[0]]), "Row 3: the task_id 007 is a duplicate of row 1"),
        (parquet(ROWS)[:-20], "damaged Parquet"),
        ("", "no tasks"),
    ],
    ids=range(15),
)
def test_a_fault_is_named_with_its_row(load, content, message):
    with pytest.raises(DeskhandError, match=message):
        load(content)


@pytest.mark.parametrize("mark", ["#", "//"])
def test_comment_lines_in_json_lines_are_skipped(load, mark):
    assert load(f"{mark} Our tests, {{draft}}\n{LINES}{mark} The end") == load(LINES)


def test_an_answer_with_decomposed_accents_matches_the_usual_spelling(load):
    assert gaia_match("José", load(third(**{"Final answer": "Jose\u0301"}))[2].answer)


async def test_a_number_that_would_be_scored_as_a_list_is_named(home, profile):
    answers = ["1234,5", "12,000.50", "1.234,5", "3, 4", "1,2,3", "1234.5"]
    rows = [f"t{number};Sum?;{answer}" for number, answer in enumerate(answers)]
    (home / "t.csv").write_text("\n".join(["task_id;Question;Final answer", *rows]))
    [notice] = (await open_suite(Selection("~/t.csv"), profile, None, None)).notices
    assert "as a list: 1234,5 in t0; 12,000.50 in t1; 1.234,5 in t2. " in notice
