"""A profile as one zip file: the database, settings and what the chats hold. Never a key."""

import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_core import __version__
from agent_core.config.atomic import replacing
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.documents.document import CONTENT_DIGITS
from agent_core.storage.database import Database
from agent_core.workers.child import report

FORMAT_VERSION = 1
MANIFEST = "deskhand-backup.json"
DATABASE = "deskhand.sqlite"
SETTINGS = "settings.json"
AGENTS = "agents"
SKILLS = "skills"
# The keyring stays behind. Grants and MCP servers are set up anew on each computer.
NOT_CARRIED = ("version", "key_names", "grants", "mcpServers")


def write_backup(profile: Profile, target: Path, redact: Callable[[str], str]) -> int:
    """Returns the number of chats. `target` is replaced only by a complete backup."""
    settings = SettingsFile(profile).load()
    with (
        TemporaryDirectory(dir=profile.cache, prefix="backup-") as work,
        replacing(target) as draft,
        zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        report(label="Copying the chats")
        copy = Path(work) / DATABASE
        with closing(Database(profile.database)) as live:
            live.query("VACUUM INTO ?", str(copy))
        with closing(Database(copy)) as database:
            database.query("DELETE FROM chats WHERE id NOT IN (SELECT id FROM listed_chats)")
            database.scrub()
            chats: int = database.query("SELECT count(*) FROM chats")[0][0]
            files = dict(_files(profile, database))
        manifest = {"format": FORMAT_VERSION, "deskhand": __version__, "data": str(profile.data)}
        archive.writestr(MANIFEST, json.dumps(manifest))
        carried = settings.model_dump_json(exclude_unset=True, exclude=set(NOT_CARRIED))
        archive.writestr(SETTINGS, redact(carried))
        archive.write(copy, DATABASE)
        for done, (name, file) in enumerate(files.items()):
            report(label=f"Copying files: {done:,} of {len(files):,}", fraction=done / len(files))
            with suppress(FileNotFoundError):  # a run is using the folder meanwhile
                archive.write(file, name)
    return chats


def _files(profile: Profile, database: Database) -> Iterator[tuple[str, Path]]:
    """Each with its name in the archive."""
    held = {item for (item,) in database.query("SELECT item FROM holdings WHERE chat NOTNULL")}
    tops = [profile.chat_folder(chat) for (chat,) in database.query("SELECT id FROM chats")]
    tops += (
        path for path in profile.data.glob("documents/*") if path.name[:CONTENT_DIGITS] in held
    )
    tops += (path for path in profile.pasted.glob("*") if str(path) in held)
    for top in tops:
        yield from _under(top, profile.data, "data")
    for own in (AGENTS, SKILLS):
        yield from _under(profile.config / own, profile.config, "config")


def _under(top: Path, root: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    for path in (top, *(top.rglob("*") if top.is_dir() else ())):
        # Code in the sandbox can leave a link to any file.
        if path.is_file() and not path.is_symlink():
            yield f"{prefix}/{path.relative_to(root).as_posix()}", path
