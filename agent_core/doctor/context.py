"""What a check is given."""

from dataclasses import dataclass
from pathlib import Path

from agent_core.config.profile import Profile
from agent_core.config.settings import Settings, SettingsFile
from agent_core.errors import DeskhandError

HELPER = "agent_core.doctor.helper"
REINSTALL = "If it keeps failing, install Deskhand again."


@dataclass(frozen=True)
class CheckContext:
    profile: Profile
    """The user's. Checks leave no chat, document or setting in it."""
    folder: Path
    """This check's own, and removed after it."""

    @property
    def scratch_profile(self) -> Profile:
        profile = Profile.under(self.folder)
        profile.create()
        return profile

    @property
    def settings(self) -> Settings:
        """The defaults if the user's can't be read, which is for one check alone to report."""
        try:
            return SettingsFile(self.profile).load()
        except DeskhandError:
            return Settings()
