"""What the wizards share: their look, and pages that move on only once their work has succeeded."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QRadioButton, QWidget, QWizard, QWizardPage

from memgui.gui import theme
from memgui.gui.runtime.session import OnError, Session
from memgui.gui.runtime.workers import Task
from memgui.gui.widgets import tabbing
from memgui.gui.widgets.basics import STRETCH, Item, column, label, panel, restyle, row
from memgui.gui.widgets.inert import literal
from memgui.gui.widgets.waiting import WaitingLine

T = TypeVar("T")
Button = QWizard.WizardButton
_BUTTONS = (
    Button.CancelButton,
    Button.Stretch,
    Button.BackButton,
    Button.NextButton,
    Button.CommitButton,
    Button.FinishButton,
)
Start = Callable[[Callable[[T], None], OnError], Task]
"""Starts a task, given what to call with its result and with its error."""


class WizardStep(QWizardPage):
    """A wizard's page: a heading, a sentence, the content, and a line for progress or a problem."""

    def __init__(self, title: str, hint: str = "") -> None:
        super().__init__()
        self._passed = False
        self.heading, self.hint = label(title, scale=1.25, strong=True), label(hint, "muted", wrap=True)
        self.position, self.waiting = label(tone="muted", scale=0.92), WaitingLine()
        self._content = column(spacing=10)
        self.body = panel(self._content)
        layout = column(
            row(self.heading, STRETCH, self.position),
            self.hint,
            6,
            self.body,
            self.waiting,
            margins=(0, 0, 0, 6),
        )
        self.setLayout(layout)
        self._layout = layout
        self.waiting.changed.connect(self.completeChanged)

    def add(self, *items: Item) -> None:
        """Add the page's content.

        Content that ends in STRETCH keeps its height, so that a problem shows right under it.
        """
        fills = items[-1] is not STRETCH
        self._content.addLayout(column(*(items if fills else items[:-1]), spacing=10))
        self._layout.setStretchFactor(self.body, int(fills))
        if not fills:
            self._layout.addStretch(1)

    def commits(self, verb: str) -> None:
        """Mark this as the page that does the work when it is left, with `verb` on its button.

        There is then no way back to it.
        """
        self.setCommitPage(True)
        self.setButtonText(Button.CommitButton, verb)

    def ready(self) -> bool:
        """Whether the page is filled in well enough to go on."""
        return True

    def leave(self) -> None:
        """Respond to Next. It ends in `advance`, at once or after some work."""
        self.advance()

    def advance(self) -> None:
        """Go on to the next page."""
        self._passed = True
        self.wizard().next()

    def wait_for(
        self, start: Start[T], on_done: Callable[[T], None], on_error: OnError | None = None
    ) -> None:
        """Start a task, and disable the page and show its progress until it ends."""

        def ended(error: Exception | None) -> None:
            self.body.setEnabled(True)
            self.waiting.end(error)
            if focused:
                focused.setFocus()

        def done(result: T) -> None:
            ended(None)
            on_done(result)

        def failed(error: Exception) -> None:
            ended(error)
            if on_error:
                on_error(error)

        focused = self.body.focusWidget()
        self.body.setEnabled(False)
        self.waiting.begin(start(done, failed))

    def isComplete(self) -> bool:
        return self.waiting.task is None and self.ready()

    def validatePage(self) -> bool:
        passed, self._passed = self._passed, False
        if passed or self.isFinalPage():
            return True
        self.leave()
        return False


class Wizard(QWizard):
    def __init__(self, parent: QWidget, session: Session, title: str, size: tuple[int, int]) -> None:
        """Set up an empty wizard. `size` is in lines of text."""
        super().__init__(parent.window())
        self.session = session
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWizardStyle(QWizard.WizardStyle.ClassicStyle)
        options = QWizard.WizardOption
        self.setOptions(
            options.NoBackButtonOnStartPage
            | options.NoBackButtonOnLastPage
            | options.NoCancelButtonOnLastPage
        )
        self.setButtonLayout(list(_BUTTONS))
        for which, text in (
            (Button.BackButton, "Back"),
            (Button.NextButton, "Next"),
            (Button.FinishButton, "Done"),
        ):
            self.setButtonText(which, text)
        for which in (Button.NextButton, Button.CommitButton, Button.FinishButton):
            restyle(self.button(which), look="primary")
        self.resize(*(self.fontMetrics().height() * lines for lines in size))

    def add_steps(self, *steps: WizardStep) -> None:
        for number, step in enumerate(steps, 1):
            step.position.setText(f"Step {number} of {len(steps) - 1}" if step is not steps[-1] else "")
            step.waiting.changed.connect(self._hold_back)
            self.addPage(step)

    @property
    def step(self) -> WizardStep:
        page = self.currentPage()
        assert isinstance(page, WizardStep)
        return page

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Qt's own margins are tighter than a dialog's, and indent the pages but not the buttons.
        if (
            (frame := self.step.parentWidget())
            and (around := frame.parentWidget())
            and (grid := around.layout())
        ):
            frame.setContentsMargins(0, 0, 0, 0)
            grid.setContentsMargins(22, 20, 22, 18)

    def focusNextPrevChild(self, forward: bool) -> bool:
        buttons = (self.button(which) for which in _BUTTONS if which != Button.Stretch)
        return tabbing.move_focus(self, (self.step, *buttons), forward=forward)

    def _hold_back(self) -> None:
        if self.step.waiting.task:
            self.button(Button.BackButton).setEnabled(False)

    def reject(self) -> None:
        """Close the wizard. While a page works, Cancel stops the work and not the wizard."""
        if task := self.step.waiting.task:
            task.cancel()
        else:
            super().reject()


class Options(QButtonGroup):
    """Radio buttons, each above its explanation. The first is chosen."""

    def __init__(self, step: WizardStep, described: Mapping[str, tuple[str, str]]) -> None:
        super().__init__(step)
        self._radios: dict[str, QRadioButton] = {}
        self.rows: dict[str, QWidget] = {}
        for name, (title, hint) in described.items():
            radio, explained = QRadioButton(literal(title)), label(hint, "muted", wrap=True)
            radio.setFont(theme.font(strong=True))
            radio.setAccessibleDescription(hint)
            explained.setContentsMargins(24, 0, 0, 0)
            self.addButton(radio)
            self._radios[name], self.rows[name] = radio, panel(column(radio, explained, spacing=1))
        self.buttons()[0].setChecked(True)

    def __getitem__(self, name: str) -> QRadioButton:
        return self._radios[name]

    @property
    def chosen(self) -> str:
        return next(name for name, radio in self._radios.items() if radio.isChecked())
