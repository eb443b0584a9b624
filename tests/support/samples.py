"""Files for tests, made on the spot."""

import shutil
import struct
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas


@cache
def _libreoffice_profile():
    """One for each process, since setting it up takes longer than a conversion."""
    return TemporaryDirectory(prefix="deskhand-office-")


def saved_by_libreoffice(paths, suffix):
    """Each file as LibreOffice saves it, in a folder beside it."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    folder = paths[0].parent / "saved"
    settings = f"-env:UserInstallation={Path(_libreoffice_profile().name).as_uri()}"
    command = ["soffice", settings, "--headless", "--convert-to", suffix, "--outdir", folder]
    subprocess.run([*command, *paths], check=True, capture_output=True, timeout=150)
    return [folder / f"{path.stem}.{suffix}" for path in paths]


def picture_of(text, size=(640, 200), ink="black", ground="white"):
    image = Image.new("RGBA" if ground is None else "RGB", size, ground)
    ImageDraw.Draw(image).text((30, 60), text, ink, ImageFont.load_default(48))
    return image


def pdf_of(path, *pages, **options):
    """A page is a text, an image, a function that draws on the canvas, or a list of those."""
    canvas = Canvas(str(path), **options)
    for page in pages:
        for part in page if isinstance(page, list) else [page]:
            if isinstance(part, str):
                for number, line in enumerate(part.split("\n")):
                    canvas.drawString(72, 780 - 15 * number, line)
            elif callable(part):
                part(canvas)
            else:
                canvas.drawImage(ImageReader(part), 72, 500, 400, 125)
        canvas.showPage()
    canvas.save()
    return path


def speech(path, words):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, words], check=True)
    return path


def video_of(path, *images):
    """Each image is shown for two seconds."""
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=2)
        stream.width, stream.height = images[0].size
        for image in images:
            for _ in range(4):
                container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    return path


def compound_file(path, tree):
    """Microsoft's container format. `tree` maps names to small streams or to further trees."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    entries, small, chain = [["Root Entry", 5, free, free, 0, 0]], b"", []

    def add(children):
        nonlocal small
        following = free
        for name, content in children.items():
            if isinstance(content, dict):
                entries.append([name, 1, following, add(content), 0, 0])
            else:
                start, count = len(chain), -(-len(content) // 64)
                chain.extend([*range(start + 1, start + count), end])
                small += content.ljust(count * 64, b"\0")
                entries.append([name, 2, following, free, start, len(content)])
            following = len(entries) - 1
        return following

    entries[0][3] = add(tree)
    entries[0][4:] = 1, len(small)
    directory = b"".join(
        name.encode("utf-16-le").ljust(64, b"\0")
        + struct.pack("<HBBIII36xIQ", 2 * len(name) + 2, kind, 1, free, right, child, start, size)
        for name, kind, right, child, start, size in entries
    )
    table, starts, body = [0xFFFFFFFD], [], b""
    for part in (small, struct.pack(f"<{len(chain)}I", *chain), directory):
        count = -(-len(part) // 512)
        starts.append((len(table), count))
        table += [*range(len(table) + 1, len(table) + count), end]
        body += part.ljust(count * 512, b"\0")
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, starts[2][0], 0, 4096, *starts[1], end, 0, 0
    )
    sectors = struct.pack(f"<{len(table)}I", *table)
    path.write_bytes(header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + body)
    return path
