"""What the empty chat offers to try, on the files in `resources/samples`."""

from dataclasses import dataclass

from PySide6.QtCore import QCoreApplication


@dataclass(frozen=True)
class Sample:
    icon: str
    title: str
    question: str
    files: tuple[str, ...]
    checks_the_first: bool = False
    """The first file is a draft, to be held against the others."""


def samples() -> list[Sample]:
    return [
        Sample(
            "table",
            QCoreApplication.translate("samples", "Add up a messy sheet"),
            QCoreApplication.translate("samples", "What did we spend on travel, over all offices?"),
            ("office-costs.csv",),
        ),
        Sample(
            "shield",
            QCoreApplication.translate("samples", "Find a memo's mistakes"),
            QCoreApplication.translate("samples", "Check sales-memo.md against its sources."),
            ("sales-memo.md", "regional-sales.csv"),
            checks_the_first=True,
        ),
        Sample(
            "file",
            QCoreApplication.translate("samples", "Put invoices in a table"),
            QCoreApplication.translate(
                "samples", "Make a table of these invoices: supplier, due date and amount due."
            ),
            ("invoice-1042.txt", "invoice-a-77.txt", "invoice-2291.txt"),
        ),
    ]
