"""What an empty store shows: three ways to begin."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from memgui.gui.widgets.basics import STRETCH, Icon, button, column, label, panel, restyle, row
from memgui.sources import discovery
from memgui.sources.discovery import Candidate


def _way(icon: str, title: str, hint: str, *buttons: QPushButton) -> QWidget:
    parts = (
        Icon(icon, "accent", 26),
        2,
        label(title, scale=1.12, strong=True),
        label(hint, "muted", wrap=True),
    )
    made = panel(
        column(*parts, STRETCH, 6, row(*buttons, STRETCH, spacing=6), margins=(18, 18, 18, 18)), "card"
    )
    made.setFixedWidth(made.fontMetrics().height() * 15)
    return made


class Welcome(QWidget):
    def __init__(
        self,
        import_files: Callable[[], None],
        import_folder: Callable[[], None],
        restore: Callable[[], None],
        demo: Callable[[], None],
        write: Callable[[], None],
        link: Callable[[list[Candidate]], None],
    ) -> None:
        super().__init__()
        self.files_button, self.folder_button = (
            button("Files…", import_files, "primary"),
            button("A folder…", import_folder),
        )
        self.restore_button, self.demo_button = button("Restore…", restore), button("Open the demo", demo)
        self.files_button.setAccessibleName("Import files")
        self.folder_button.setAccessibleName("Import a folder")
        self.write_button = button("write the first one yourself", write, "link")
        self.setFocusProxy(self.files_button)
        self._found: list[Candidate] = []
        self.headline, self._agents = label(scale=1.2, strong=True), label(tone="muted")
        self.link_button = button("Choose what to link…", lambda: link(self._found), "primary")
        said = column(self.headline, self._agents, spacing=2)
        self._offer = panel(
            row(
                Icon("sources", "accent", 26),
                said,
                STRETCH,
                self.link_button,
                spacing=14,
                margins=(18, 16, 18, 16),
            ),
            "card",
        )
        self._offer.setFixedWidth(self.fontMetrics().height() * 45 + 28)
        self._offer.hide()
        ways = (
            _way(
                "import",
                "Import memories",
                "A MEMORY.md or CLAUDE.md, a memory folder, or JSON Lines. Your files are only read.",
                self.files_button,
                self.folder_button,
            ),
            _way(
                "backups",
                "Restore a backup",
                "Bring everything back from a memgui backup. You need only the file and its passphrase.",
                self.restore_button,
            ),
            _way(
                "demo",
                "Try the demo",
                "Look around a few hundred made-up memories, in a window and store of their own.",
                self.demo_button,
            ),
        )
        heading = label("See what your agents remember", scale=1.9, strong=True)
        promise = label(
            "Everything stays on this computer, and no memory changes without your say.", "muted", 1.08
        )
        for text in (heading, promise):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        logo = row(STRETCH, Icon("memgui", size=56), STRETCH)
        drop = row(
            STRETCH,
            label("You can also drop files anywhere on this window, or", "muted"),
            self.write_button,
            STRETCH,
            spacing=0,
        )
        self.setLayout(
            column(
                STRETCH,
                logo,
                8,
                heading,
                promise,
                22,
                row(STRETCH, self._offer, STRETCH),
                6,
                row(STRETCH, *ways, STRETCH, spacing=14),
                16,
                drop,
                STRETCH,
                30,
            )
        )

    def show_found(self, found: list[Candidate]) -> None:
        """Offer to link the agents' memory that was found on this computer."""
        self._found = found
        self.headline.setText(discovery.headline(found))
        self._agents.setText(", ".join(dict.fromkeys(candidate.agent for candidate in found)))
        if any(candidate.records for candidate in found if not candidate.is_journal):
            self._offer.show()
            restyle(self.files_button, look="")  # there is one best way to begin
            self.setFocusProxy(self.link_button)
            if self.files_button.hasFocus():
                self.setFocus()
