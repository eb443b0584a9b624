"""A page or a slide as LibreOffice draws it, where that is installed."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_core.documents.readers.pictures import save_for_model
from agent_core.errors import DeskhandError
from agent_core.office.parts import Parts

SECONDS = 120
SCALE = 2
_USUAL_PLACES = (
    "/Applications/LibreOffice.app/Contents/MacOS",
    r"C:\Program Files\LibreOffice\program",
)
_FILTERS = {
    "word": "MS Word 2007 XML",
    "xl": "Calc MS Excel 2007 XML",
    "ppt": "Impress MS PowerPoint 2007 XML",
}
# It runs outside the sandbox, on files that a model may have made.
_LOCKED_DOWN = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
</item></oor:items>"""


def libreoffice() -> str | None:
    places = os.pathsep.join([os.environ.get("PATH", ""), *_USUAL_PLACES])
    return shutil.which("soffice", path=places)


def draw_page(path: Path, number: int, target: Path, scratch: Path) -> tuple[Path, int]:
    """Save the page as `target` with a suffix. Returns that, and the number of pages."""
    import pypdfium2

    if not (program := libreoffice()):
        raise DeskhandError(
            f"The pages of {path.name} can't be drawn, since LibreOffice is not installed. "
            "read_file gives its text."
        )
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        printed = _print(program, path, Path(folder))
        with closing(pypdfium2.PdfDocument(printed.read_bytes())) as pages:
            if number > len(pages):
                raise DeskhandError(f"{path.name} has no page {number}. The last is {len(pages)}.")
            return save_for_model(pages[number - 1].render(SCALE).to_pil(), target), len(pages)


def _print(program: str, path: Path, folder: Path) -> Path:
    parts = Parts.read(path)
    _drop_outside_links(parts)
    (copy := folder / f"copy{path.suffix}").write_bytes(parts.packed())
    (user := folder / "profile" / "user").mkdir(parents=True)
    (user / "registrymodifications.xcu").write_text(_LOCKED_DOWN)
    command = [program, f"-env:UserInstallation={user.parent.as_uri()}", "--headless"]
    command += [f"--infilter={_FILTERS.get(parts.main.partition('/')[0], _FILTERS['word'])}"]
    command += ["--convert-to", "pdf", "--outdir", str(folder), str(copy)]
    try:
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        raise DeskhandError(f"LibreOffice took over {SECONDS} s on {path.name}.") from None
    if not (printed := copy.with_suffix(".pdf")).exists():
        raise DeskhandError(f"LibreOffice could not open {path.name}. It may be damaged.")
    return printed


def _drop_outside_links(parts: Parts) -> None:
    """A linked picture would be fetched, and its address can carry a file's text out."""
    for name in [name for name in parts if name.lower().endswith(".rels")]:
        listing = parts.xml(name)
        listing[:] = [one for one in listing if one.get("TargetMode", "Internal") == "Internal"]
        parts.put(name, listing)
