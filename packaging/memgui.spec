# PyInstaller's recipe. bundle.py runs it, in an environment that holds only what memgui needs.
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

here = Path(SPECPATH)


def icons():
    """Draw the app's icon for Windows and for macOS."""
    from PIL import Image

    drawn = QImage(1024, 1024, QImage.Format.Format_RGBA8888)
    drawn.fill(0)
    with QPainter(drawn) as painter:
        QSvgRenderer(str(here.parent / "resources/icons/memgui.svg")).render(painter)
    picture = Image.frombytes("RGBA", (1024, 1024), bytes(drawn.constBits()))
    paths = [str(Path(workpath, name)) for name in ("memgui.ico", "memgui.icns")]
    for path in paths:
        picture.save(path)
    return paths


ico, icns = icons()
analysis = Analysis(
    [str(here / "frozen.py")],
    # These are imported by a computed name.
    hiddenimports=[*collect_submodules("memgui"), *collect_submodules("detect_secrets.plugins")],
    # The metadata holds memgui's version, and each library's licence.
    datas=[*collect_data_files("memgui"), *copy_metadata("memgui", recursive=True)],
    excludes=["PIL", "readline", "setuptools", "tkinter"],
)
modules = PYZ(analysis.pure)


def program(name, *, console):
    icon = ico if sys.platform == "win32" else None
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)


window, command = program("memgui-window", console=False), program("memgui", console=True)
folder = COLLECT(window, command, analysis.binaries, analysis.datas, name="memgui", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="memgui.app",
        icon=icns,
        bundle_identifier="memgui",
        version=version("memgui"),
        info_plist={"CFBundleExecutable": "memgui-window", "LSBackgroundOnly": False, "NSHighResolutionCapable": True},
    )
