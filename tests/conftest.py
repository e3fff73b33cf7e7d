"""Every test has its own home folder and store."""

import os

import pytest
from hypothesis import HealthCheck, settings

import memgui
from memgui.backup import keys
from memgui.errors import ModelError
from memgui.formats.agents import claude_code
from memgui.meaning import download
from memgui.model import CLI_USER
from memgui.store.opening import open_store
from memgui.util import times
from memgui.util.progress import SILENT
from tests.support import ROOT, Clock

os.environ["QT_QPA_PLATFORM"] = os.environ.get("MEMGUI_TEST_PLATFORM", "offscreen")
AGENTS_VARIABLES = (
    "CLAUDE_",
    "CODEX_",
    "HERMES_",
    "GEMINI_",
    "LAPIS_",
    "BASIC_MEMORY_",
    "MCP_MEMORY_",
    "MEMORY_FILE",
)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("MEMGUI_", "XDG_", *AGENTS_VARIABLES)):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder))
    # Real Argon2, with less memory. One test of the command line uses the full amount.
    monkeypatch.setattr(keys, "MEMORY_KIB", 1024)
    monkeypatch.setattr(claude_code, "MANAGED", folder / "managed")
    return folder


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "memory.db"


@pytest.fixture
def store(path):
    """The store as a person uses it."""
    with open_store(path, CLI_USER) as opened:
        yield opened


@pytest.fixture
def memory(store):
    """The same person, through the API's short names."""
    return memgui.Memory(store)


@pytest.fixture
def agent(store):
    with memgui.open(store.path, actor="helper") as opened:
        yield opened


@pytest.fixture(scope="session")
def model():
    """The real model, downloaded once into the checkout's cache."""
    try:
        return download.fetch(ROOT / ".model_cache", SILENT)
    except ModelError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def clock(monkeypatch):
    moved = Clock()
    monkeypatch.setattr(times, "now", moved.now)
    return moved
