"""How the window was left. It is needed for the first paint, before the settings are read."""

from PySide6.QtCore import QSettings

from agent_core.config.profile import Profile


class Remembered(QSettings):
    """Nothing in it is precious, so a value that can't be understood gives way to the default."""

    def __init__(self) -> None:
        super().__init__(str(Profile.current().config / "window.ini"), QSettings.Format.IniFormat)

    def number(self, name: str, default: int) -> int:
        stored = str(self.value(name))
        return int(stored) if stored.isdecimal() and len(stored) < 6 else default

    @property
    def look(self) -> tuple[str, int]:
        """The theme and the text size."""
        choice, size = str(self.value("theme")), self.number("text_size", 100)
        return choice if choice in ("light", "dark") else "system", min(max(size, 80), 200)

    def keep_look(self, choice: str, text_size: int) -> None:
        if (choice, text_size) != self.look:
            self.setValue("theme", choice)
            self.setValue("text_size", text_size)
