"""What to compare: the tests, the models and the money."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from agent_core.config.models import HOSTED_PROVIDERS, TIERS, ModelSpec
from agent_core.config.settings import Settings
from agent_core.evaluation.own_tests import OwnTests
from agent_core.evaluation.suites import DESK, MINE, Selection
from agent_core.models.embedded.catalog import CATALOG
from desktop.bridge import Bridge
from desktop.file_dialogs import choose_file
from desktop.settings.page import form
from desktop.widgets import STRETCH, as_tip, button, column, frame, label, named
from desktop.wrapping import Checkbox

if TYPE_CHECKING:
    from agent_core.runtime import Runtime

ITEM_DATA = Qt.ItemDataRole.UserRole
USUAL_CAP = 2.0


class Choices(QWidget):
    suite_changed = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.suite = named(QComboBox(), self.tr("Tests"))
        self.suite.addItem(self.tr("My tests"), MINE)
        self.suite.addItem(self.tr("The desk suite"), DESK)
        self.suite.addItem(self.tr("A task file…"))
        self.suite.activated.connect(self._suite_chosen)
        self.tests = named(QListWidget(), self.tr("My tests"))
        self.tests.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._remove = button(self.tr("Remove the selected test"), self._remove_test, "link")
        self.tests.currentRowChanged.connect(lambda row: self._remove.setVisible(row >= 0))
        self._remove.hide()
        self._about = label(role="small", wrap=True)
        self._specs: dict[str, ModelSpec] = {}
        self._boxes: dict[str, QCheckBox] = {}
        self._box_column = column(spacing=10)
        self.models = named(QScrollArea(widgetResizable=True), self.tr("Models"))
        self.models.setWidget(frame(column(self._box_column, STRETCH, margins=(0, 4, 0, 0))))
        self.other = named(QLineEdit(), self.tr("Another model"))
        self.other.setPlaceholderText(self.tr("Add a model by its id"))
        self.other.returnPressed.connect(self._add_typed)
        self.limit = QSpinBox(maximum=100_000)
        self.limit.setSpecialValueText(self.tr("All"))
        self.cap = QDoubleSpinBox(maximum=10_000, prefix="$")
        self.cap.setSpecialValueText(self.tr("No cap"))
        self.cap.setValue(USUAL_CAP)
        tests = (
            label(self.tr("Tests"), "strong"),
            self.suite,
            self.tests,
            self._remove,
            self._about,
        )
        models = (label(self.tr("Models"), "strong"), self.models, self.other)
        limits = form((self.tr("Tasks"), self.limit), (self.tr("Money cap"), self.cap))
        self.setLayout(column(column(*tests), column(*models), limits, spacing=20))
        bridge.settings_changed.connect(self._offer_models)

    @property
    def selection(self) -> Selection:
        return Selection(self.suite.currentData(), limit=self.limit.value() or None)

    @property
    def ticked(self) -> list[ModelSpec]:
        return [self._specs[model] for model, box in self._boxes.items() if box.isChecked()]

    def spec_of(self, model: str) -> ModelSpec:
        return self._specs.get(model) or ModelSpec(model=model)

    def refresh(self) -> None:
        self._bridge.call(lambda runtime: _own(runtime).questions(), self, self._show_tests)

    def use_file(self, path: Path) -> None:
        self.suite.insertItem(last := self.suite.count() - 1, path.name, str(path))
        self.suite.setCurrentIndex(last)
        self._suite_chosen()

    def _suite_chosen(self) -> None:
        if self.suite.currentData() is None:
            self.suite.setCurrentIndex(0)
            kinds = self.tr("Tasks (*.jsonl *.json *.csv *.parquet);;All files (*)")
            if name := choose_file(self, self.tr("Choose tasks"), kinds):
                return self.use_file(Path(name))
        self.refresh()
        return self.suite_changed.emit()

    def _show_tests(self, questions: dict[str, str]) -> None:
        self.tests.clear()
        for task_id, question in questions.items():
            item = QListWidgetItem(" ".join(question.split())[:200], self.tests)
            item.setData(ITEM_DATA, task_id)
            item.setToolTip(as_tip(question[:2000]))
        suite = self.suite.currentData()
        self.tests.setVisible(suite == MINE and bool(questions))
        about = {
            MINE: "" if questions else self.tr("None yet. Use “Save as test” under an answer."),
            DESK: self.tr("Look-ups, sums and joins over sheets, scans, contracts and recordings."),
        }
        self._about.setText(about.get(suite, suite))
        self._about.setVisible(bool(self._about.text()))

    def _remove_test(self) -> None:
        task_id = self.tests.currentItem().data(ITEM_DATA)
        self._bridge.call(lambda runtime: _own(runtime).remove(task_id), self)
        self.refresh()

    def _offer_models(self, settings: Settings) -> None:
        """Those of the tiers, the usual ones of each provider that has a key, and our own."""
        in_use = [spec for tier in TIERS if (spec := settings.tiers.get(tier))]
        for spec in in_use:
            self._add(spec, in_use=True)
        for name, provider in HOSTED_PROVIDERS.items():
            for model in provider.suggested.values() if name in settings.key_names else ():
                self._add(ModelSpec(model=f"{name}/{model}"))
        for name, listed in CATALOG.items():
            self._add(ModelSpec(model=name)).setToolTip(as_tip(listed.size_warning))

    def _add_typed(self) -> None:
        if name := self.other.text().strip():
            self._add(self.spec_of(name)).setChecked(True)
            self.other.clear()

    def _add(self, spec: ModelSpec, *, in_use: bool = False) -> QCheckBox:
        if spec.model not in self._boxes:
            self._boxes[spec.model] = box = Checkbox(spec.model)
            box.setChecked(in_use)
            self._box_column.addWidget(box)
        if in_use or spec.model not in self._specs:  # a tier knows more of a model than its name
            self._specs[spec.model] = spec
        return self._boxes[spec.model]


def _own(runtime: "Runtime") -> OwnTests:
    return OwnTests(runtime.profile)
