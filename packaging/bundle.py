"""Builds memgui as a folder that runs without Python: dist/memgui, and on macOS dist/memgui.app."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent


def main() -> None:
    environment = ROOT / "build" / "venv"
    venv.create(environment, clear=True, symlinks=os.name != "nt", with_pip=True)
    python = environment / ("Scripts" if os.name == "nt" else "bin") / "python"
    for arguments in (
        [HERE / "system_libraries.py"],  # the bundle takes Qt's libraries from this system
        ["-m", "pip", "install", "--quiet", "--no-compile", "-c", HERE / "constraints.txt", ".[bundle]"],
        ["-P", "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level=WARN", HERE / "memgui.spec"],
    ):
        if status := subprocess.call([python, *arguments], cwd=ROOT):
            sys.exit(status)
    bundle = ROOT / "dist" / "memgui"
    shutil.copy(ROOT / "LICENSE", bundle)
    if sys.platform == "linux":
        for file in (HERE / "add-to-menu", HERE / "memgui.desktop", ROOT / "resources/icons/memgui.svg"):
            shutil.copy(file, bundle)
    print(f"Built {bundle}")


if __name__ == "__main__":
    main()
