"""Opening files as documents. The parsing happens in helper processes."""

from pathlib import Path

from agent_core.config.profile import Profile
from agent_core.documents.document import Document
from agent_core.errors import DeskhandError
from agent_core.workers.worker import OnProgress, WorkerPool


class Library:
    def __init__(self, profile: Profile) -> None:
        self.folder = profile.data / "documents"
        """Under data and not cache: answers cite the version that was read."""
        self._readers = WorkerPool("agent_core.documents.helper", size=2)
        self._known: dict[tuple[Path, int, int, int], Path] = {}

    async def open(
        self, path: Path, name: str | None = None, on_progress: OnProgress | None = None
    ) -> Document:
        """The caller has already taken `path` through the gate."""
        name = name or path.name
        try:
            status = path.stat()
            version = (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if version not in self._known:
                stored = await self._readers.call(
                    "ingest", on_progress, path=str(path), folder=str(self.folder)
                )
                self._known[version] = Path(stored)
        except (DeskhandError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error)
            cause = (cause or "").removeprefix(f"{path}: ").rstrip(".")
            raise DeskhandError(f"{name} can't be read: {cause}.", "unreadable") from error
        return Document(self._known[version], name, str(path))

    def close(self) -> None:
        self._readers.close()
