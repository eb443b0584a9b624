"""Public questions as task files, and how their answers are scored."""

import csv
import io
import json
import random
import re
import string
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SEED = 2026
# A report is read once for these, as in a chat.
QUESTIONS_PER_REPORT = 3
SEPARATOR = "|"

Task = dict[str, Any]


def tatqa(data: Path, half: int, folder: Path) -> Iterator[Task]:
    """Each report is a Markdown file, of its table and then its paragraphs."""
    reports = json.loads((data / "tatqa/tatqa_dataset_dev.json").read_text("utf-8"))[half::2]
    draw = random.Random(SEED)
    for report in draw.sample(reports, len(reports)):
        header, *rows = report["table"]["table"]
        table = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
        parts = ["\n".join(table), *(paragraph["text"] for paragraph in report["paragraphs"])]
        file = _written(folder / report["table"]["uid"][:8] / "report.md", "\n\n".join(parts))
        for one in draw.sample(report["questions"], QUESTIONS_PER_REPORT):
            spans = one["answer"] if isinstance(one["answer"], list) else [one["answer"]]
            answer = SEPARATOR.join(map(str, spans))
            yield _task(one["uid"][:8], one["question"], answer, one["answer_type"], file)


def wikitables(data: Path, half: int, folder: Path) -> Iterator[Task]:
    listed = (data / "wikitables/data/random-split-1-dev.tsv").read_text("utf-8")
    for line in listed.splitlines()[1:][half::2]:
        name, question, table, answer = line.split("\t")
        with (data / "wikitables" / table).open(encoding="utf-8", newline="") as source:
            rows = list(csv.reader(source, escapechar="\\"))
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
        file = _written(folder / name / "data.csv", text.getvalue())
        yield _task(name, question, answer, "", file)


def same_answer(prediction: str, answer: str) -> bool:
    """Exact match, but for case, accents, articles, punctuation, units and the order of a list.

    Numbers agree to two decimals. A share may be given as a fraction or as a percentage.
    """
    wanted = answer.split(SEPARATOR)
    if len(wanted) == 1 and (number := _number(answer)) is not None:
        given = _number(prediction)
        forms = () if given is None else (given, *[given * 100] * (abs(given) < 1))
        return any(abs(form - number) < 0.00501 for form in forms)
    return _words(prediction) == _words(" ".join(wanted))


def _number(text: str) -> float | None:
    bare = re.sub(r"[$€£%,\s]|thousand|million|billion|percent", "", text).replace("−", "-")
    found = re.fullmatch(r"(\()?(-?\d*\.?\d+)\)?", bare)
    return float(found[2]) * (-1 if found[1] else 1) if found else None


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)|\b(a|an|the|and)\b", "", plain).replace(",", " ")
    return sorted(plain.translate(str.maketrans("", "", string.punctuation)).split())


def _task(name: str, question: str, answer: str, kind: str, file: Path) -> Task:
    path = f"{file.parent.name}/{file.name}"
    fields = {"Question": question, "Final answer": answer, "Level": kind, "file_name": path}
    return {"task_id": name, **fields}


def _written(file: Path, text: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    return file
