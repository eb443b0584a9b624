import gzip
import io
import struct
import tarfile
import zipfile
from email.message import EmailMessage

import pytest

from tests.support.desk import deskhand
from tests.support.samples import compound_file


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, inner in members.items():
            archive.writestr(name, inner)
    return content.getvalue()


def test_mail_has_headers_a_body_and_attachments_that_open_in_turn(read, home):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@example.org>", "Größe"
    message.set_content("See the HTML.")
    message.add_alternative("<p>Die Größe ist 42.</p>", subtype="html", charset="latin-1")
    inner = zipped({"2024/sales.csv": "region,n\nWest,7\n"})
    message.add_attachment(inner, "application", "zip", filename="data.zip")
    (home / "a.eml").write_bytes(message.as_bytes())
    text = read(home / "a.eml")
    for expected in ("From: Zoë", "Subject: Größe", "Die Größe ist 42.", "[attachment: data.zip"):
        assert expected in text
    assert "2024/sales.csv" in read(home / "a.eml/data.zip")
    assert "West | 7" in read(home / "a.eml/data.zip/2024/sales.csv")
    assert "It has: 2024/sales.csv" in read.refusal(home / "a.eml/data.zip/sales.csv")


def test_an_outlook_message(read, home):
    def texts(**values):
        return {f"__substg1.0_{k[1:]}001F": v.encode("utf-16-le") for k, v in values.items()}

    sent = struct.pack("<HHIQ", 0x40, 0x39, 0, 133_485_408_000_000_000)
    tree = {
        "__properties_version1.0": bytes(32) + sent,
        **texts(p0037="Größe", p1000="It is 42.", p0C1A="Ann", p5D01="ann@example.org"),
        "__recip_version1.0_#00000000": texts(p3001="Bob", p39FE="bob@example.org"),
        "__attach_version1.0_#00000000": {
            **texts(p3707="terms.txt"),
            "__substg1.0_37010102": b"Net 45",
        },
    }
    text = read(compound_file(home / "a.msg", tree))
    for expected in ("Ann <ann@example.org>", "To: Bob <bob@", "01 Jan 2024", "Größe", "It is 42."):
        assert expected in text
    assert "Net 45" in read(home / "a.msg/terms.txt")


@pytest.mark.parametrize("packing", ["", "gz", "bz2", "xz"])
def test_a_tar_lists_links_and_never_follows_them_or_writes_outside(read, home, packing):
    (home / "private.txt").write_text("private")
    with tarfile.open(home / "a.tar", f"w:{packing}") as archive:
        climbing, link = tarfile.TarInfo("../../escaped.txt"), tarfile.TarInfo("link.txt")
        climbing.size, link.type, link.linkname = 5, tarfile.SYMTYPE, str(home / "private.txt")
        archive.addfile(climbing, io.BytesIO(b"hello"))
        archive.addfile(link)
    assert "link.txt (a link, not followed)" in read(home / "a.tar")
    assert "hello" in read(home / "a.tar/escaped.txt")
    assert "not followed" in read.refusal(home / "a.tar/link.txt")
    assert not list(home.parent.parent.glob("**/escaped.txt"))


def test_one_compressed_file(read, home):
    (home / "log.csv.gz").write_bytes(gzip.compress(b"a,b\n1,2\n"))
    assert "1 | 2" in read(home / "log.csv.gz/log.csv")


def test_names_that_windows_zipped_in_its_own_code_page(read, home):
    name = "売上データ.txt".encode("cp932")
    stand_in = "x" * len(name)
    (home / "a.zip").write_bytes(zipped({stand_in: "sold"}).replace(stand_in.encode(), name))
    assert "sold" in read(home / "a.zip/売上データ.txt")


def test_nesting_is_limited(read, home):
    content = b"the core"
    for _ in range(7):
        content = zipped({"in": content})
    (home / "a.zip").write_bytes(content)
    assert "1 file" in read(home / "a.zip/in/in/in/in/in")
    assert "nested more than 5 deep" in read.refusal(home / "a.zip/in/in/in/in/in/in")


def test_the_command_lists_a_folder_with_relative_paths(home):
    for year in ("2024", "2025"):
        (home / "work" / year).mkdir(parents=True)
        (home / "work" / year / "report.txt").write_text(year)
    listed = deskhand("read", home / "work").stdout.splitlines()
    assert listed[1:] == ["2024/report.txt", "2025/report.txt"]
