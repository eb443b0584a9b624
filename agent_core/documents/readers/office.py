"""Office files that have a password."""

from contextlib import suppress
from pathlib import Path

from agent_core.documents.source import Source

# Excel encrypts a workbook that is only write-protected with this, and opens it unasked.
_NO_PASSWORD = "VelvetSweatshop"


def is_locked(source: Source) -> bool:
    if source.kind in ("xls", "doc"):
        import msoffcrypto

        # What it can't parse is for the reader to judge.
        with suppress(Exception), source.path.open("rb") as file:
            return bool(msoffcrypto.OfficeFile(file).is_encrypted())
    return source.kind == "locked"


def unlock(source: Source, target: Path) -> None:
    import msoffcrypto
    from msoffcrypto.exceptions import InvalidKeyError

    with source.path.open("rb") as file, target.open("wb") as plain:
        locked = msoffcrypto.OfficeFile(file)
        try:
            locked.load_key(password=source.options.password or _NO_PASSWORD)
            locked.decrypt(plain)
        except InvalidKeyError:
            raise source.locked() from None
