"""A parser's exceptions, in words that a person can act on."""

import errno
import gc
from collections.abc import Iterator
from contextlib import contextmanager

from agent_core.documents import limits
from agent_core.errors import DeskhandError, code_of

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_UNWRITABLE = ("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")


def storage_failure(error: BaseException | None) -> DeskhandError | None:
    """The error to raise if `error` came from writing to the profile, even by way of a parser.

    Reading a user's file fills no disk and uses no SQLite, so these are never the file's fault.
    """
    while error:
        status = getattr(error, "sqlite_errorname", "")
        number = error.errno if isinstance(error, OSError) else None
        if status == "SQLITE_FULL" or number in _DISK_FULL:
            cause = "the disk that holds Deskhand's own data is full. Free some space"
            return DeskhandError(f"{cause} and try again", "storage")
        if status.startswith(_UNWRITABLE) or number == errno.EROFS:
            cause = f"Deskhand's own data can't be written ({error})"
            return DeskhandError(f"{cause}. Check that disk's space and permissions", "storage")
        error = error.__cause__
    return None


@contextmanager
def explained() -> Iterator[None]:
    """Also pauses the collector, which would pass over a large sheet's cells again and again."""
    gc.disable()
    try:
        yield
    except (DeskhandError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except MemoryError as error:
        most = limits.size_of(limits.MEMORY_BYTES)
        raise DeskhandError(
            f"it needs too much memory (the limit is {most})", "too_large"
        ) from error
    except RecursionError as error:
        raise DeskhandError("its parts are nested too deeply", "too_large") from error
    except BaseException as error:  # a panic in a Rust library is no Exception
        if failure := storage_failure(error):
            raise failure from error
        if type(error).__module__ == "builtins" and isinstance(error, OSError) and error.strerror:
            raise DeskhandError(error.strerror) from error
        detail = " ".join(str(error).split())[:160] or type(error).__name__
        raise DeskhandError(
            f"it is damaged or cut short ({detail}). Save or download it again", "damaged"
        ) from error
    finally:
        gc.enable()


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Readers give the cause alone. This makes a sentence of it."""
    try:
        yield
    except (DeskhandError, OSError) as error:
        cause = (error.strerror if isinstance(error, OSError) else str(error)) or ""
        code = code_of(error)
        if code == "helper_died":
            cause = "its reader crashed. The file may be damaged, or need too much memory"
        raise DeskhandError(
            f"{name} can't be read: {cause.rstrip('.')}.", "unreadable", reason=code
        ) from error
