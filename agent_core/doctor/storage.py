"""Checks of where chats, settings and keys are kept."""

import asyncio
import shutil
import tempfile
from contextlib import closing

from agent_core.config.layers import settings_warnings
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.doctor.context import HELPER, CheckContext
from agent_core.errors import DeskhandError
from agent_core.storage.database import Database
from agent_core.workers.worker import call_once

LEAST_FREE_BYTES = 200e6


async def storage(context: CheckContext) -> str:
    return await asyncio.to_thread(_storage, context.profile)


async def keyring(context: CheckContext) -> str:
    """In a helper, which can be ended while the keyring waits to be unlocked."""
    backend = await call_once(HELPER, "try_keyring", folder=str(context.folder))
    return f"A test key was saved, read back and deleted, with {backend}."


def _storage(profile: Profile) -> str:
    profile.create()
    for folder in profile.folders:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"doctor")
    warnings = settings_warnings(SettingsFile(profile).load())
    with closing(Database(profile.database)) as database:
        if (verdict := database.query("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise DeskhandError(
                f"{profile.database} is damaged ({' '.join(verdict.split())}). Restore a backup, "
                "or move it away to start afresh."
            )
        with database.transaction():  # a write that changes nothing
            version = database.query("PRAGMA user_version")[0][0]
            database.query(f"PRAGMA user_version = {version}")
    if (free := shutil.disk_usage(profile.data).free) < LEAST_FREE_BYTES:
        raise DeskhandError(f"Only {free / 1e6:.0f} MB is free at {profile.data}. Free some space.")
    found = "The settings and chats are sound."
    if warnings:
        found = f"The chats are sound. In the settings: {' '.join(warnings)}"
    return f"{found} {profile.data} has {free / 1e9:.1f} GB free."
