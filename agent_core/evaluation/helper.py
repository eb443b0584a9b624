"""In a helper process: making and fetching suites, which takes time and heavy libraries."""

from pathlib import Path, PurePosixPath

from agent_core.errors import DeskhandError
from agent_core.evaluation.tasks import FILES, LEVEL, read_rows
from agent_core.hub import download
from agent_core.workers.child import report

GAIA = "datasets/gaia-benchmark/GAIA"
GATE = (
    f"GAIA is gated. Sign in at https://huggingface.co/{GAIA} and accept its terms, then make a "
    "token that may read gated repositories, and set HF_TOKEN or run `deskhand keys set "
    "huggingface`."
)


def draw_desk(target: str, seed: int) -> list[str]:
    from agent_core.evaluation.desk.suite import draw_suite

    return draw_suite(Path(target), seed)


def fetch_gaia(
    folder: str, split: str, levels: list[str], limit: int | None, token: str | None
) -> tuple[str, list[int]]:
    """The task file, and which of its rows were asked for. Only their attachments are fetched."""
    try:
        tasks = download(GAIA, f"2023/{split}/metadata.parquet", Path(folder), token=token)
        rows = [fields for _, fields in read_rows(tasks)]
        wanted = [n for n, row in enumerate(rows) if not levels or str(row.get(LEVEL)) in levels]
        if not wanted:
            raise DeskhandError(f"No task has the level {' or '.join(levels)}.", "usage")
        for done, number in enumerate(wanted := wanted[:limit]):
            report(label="Downloading GAIA's attachments", fraction=done / len(wanted))
            name = rows[number].get(FILES) or ""
            if name and name == PurePosixPath(name.replace("\\", "/")).name:
                download(GAIA, f"2023/{split}/{name}", Path(folder), token=token)
    except DeskhandError as error:
        if error.code == "download_refused":
            raise DeskhandError(f"{error} {GATE}", error.code) from error
        raise
    return str(tasks), wanted
