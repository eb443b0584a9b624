"""Loading a translation, if `resources/translations` has one for the user's language."""

from PySide6.QtCore import QLibraryInfo, QLocale, QTranslator
from PySide6.QtWidgets import QApplication

from agent_core.assets import asset


def translate(application: QApplication) -> None:
    """Qt's own dialogs follow only then, so that no screen is in two languages."""
    qt_folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    for name, folder in (("deskhand", str(asset("translations"))), ("qtbase", qt_folder)):
        translator = QTranslator(application)
        if not translator.load(QLocale(), name, "_", folder):
            return
        application.installTranslator(translator)
