"""Serves the HTTP API while the window is open, if the settings say so. It runs as a child process."""

from PySide6.QtCore import QObject, QProcess, Signal, Slot

from memgui.access import client_config
from memgui.domain.settings import Http, Settings
from memgui.gui.runtime.session import Session
from memgui.store import config

_STOP_MS = 3000


class Server(QObject):
    """Starts and stops the HTTP server's process as the settings change."""

    state_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._wanted = session, Http()
        self._running: Http | None = None
        self.state, self.failed = "", False
        self._process = QProcess(self)
        self._process.readyReadStandardOutput.connect(self._on_listening)
        self._process.finished.connect(self._on_ended)
        self._process.errorOccurred.connect(self._on_error)
        session.overview_changed.connect(self._look)

    @Slot()
    def _look(self) -> None:
        self._session.read(self, config.read, self._follow)

    def _follow(self, settings: Settings) -> None:
        if settings.http != self._wanted:
            self._wanted = settings.http
            if self._running:  # it ends when its input closes, which a crash of the window does too
                self._process.closeWriteChannel()
            else:
                self._start()

    def _start(self) -> None:
        self._show("Starting…" if self._wanted.with_window else "")
        if self._wanted.with_window:
            self._running = self._wanted
            program, *arguments = client_config.command(self._session.path, "serve")
            self._process.start(program, [*arguments, "--port", str(self._wanted.port), "--with-parent"])

    def stop(self) -> None:
        """Stop the server and wait for it, once the window has closed."""
        self._wanted = Http()
        if self._running:
            self._process.closeWriteChannel()
            if not self._process.waitForFinished(_STOP_MS):
                self._process.kill()
                self._process.waitForFinished()

    @Slot()
    def _on_listening(self) -> None:
        self._process.readAllStandardOutput()
        if self._running:
            self._show(f"Serving http://127.0.0.1:{self._running.port}")

    @Slot(QProcess.ProcessError)
    def _on_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._on_ended()

    @Slot()
    def _on_ended(self) -> None:
        ran, self._running = self._running, None
        said = bytes(self._process.readAllStandardError().data()).decode(errors="replace").strip()
        if ran is not self._wanted:
            self._start()
            return
        cause = said.rpartition("\n")[2].removeprefix("memgui: ") or "It stopped unexpectedly."
        self._show(cause, failed=True)
        self._session.failed.emit(f"The HTTP API is not running. {cause}")

    def _show(self, state: str, *, failed: bool = False) -> None:
        self.state, self.failed = state, failed
        self.state_changed.emit()
