import mailbox
from email.message import EmailMessage

import pytest


def message_of(subject, body, subtype="plain"):
    message = EmailMessage()
    message["From"], message["Subject"] = "ann@example.org", subject
    message.set_content(body, subtype)
    return message


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_a_mailbox_has_all_its_messages_and_their_attachments(read, home, name):
    last = message_of("Cancelled", "See the note.")
    last.add_attachment("Net 45", filename="note.txt")
    box = mailbox.mbox(home / name)
    for message in (
        message_of("Offer", "900.\nFrom 10:30 on\nNote: firm"),
        message_of("Re", "850 €"),
    ):
        box.add(message)
    box.add(last)
    box.close()
    text = read(home / name)
    assert text.startswith(f"{name}: 3 messages, 1 attachment")
    for expected in ("900.\nFrom 10:30 on\nNote: firm", "850 €", "# Message 3: Cancelled"):
        assert expected in text
    assert "Net 45" in read(home / name / "message 3/note.txt")


def test_a_mailbox_with_the_line_ends_of_an_old_mac(read, home):
    one = b"From ann@example.org Mon Mar  3 10:00:00 2025\rSubject: Offer\r\r900.\r\r"
    (home / "Inbox").write_bytes(one * 2)
    assert read.open(home / "Inbox").facts.summary == "2 messages"


def test_a_memo_that_starts_with_from_is_no_mailbox(read, home):
    (home / "memo.txt").write_text("From the desk of Ann\nTo: all\nSubject: Lunch\n\nAt noon.")
    assert "[line=1] From the desk of Ann" in read(home / "memo.txt")


@pytest.mark.parametrize(
    ("subtype", "body"),
    [
        ("plain", "Make it 850.\n\n> The price is 900.\n"),
        ("plain", "Make it 850.\n\nFrom: Bo\nSent: Monday\n\nThe price is 900.\n"),
        ("html", "<p>Make it 850.</p><blockquote>The price is 900.</blockquote>"),
    ],
)
def test_quoted_mail_is_marked_as_anothers_words(read, home, subtype, body):
    (home / "a.eml").write_bytes(message_of("Re: price", body, subtype).as_bytes())
    texts = [block.text for _, block in read.open(home / "a.eml").blocks()]
    assert (texts[2], texts[-1]) == ("Make it 850.", "[quoted: The price is 900.]")
