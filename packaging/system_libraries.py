"""Installs what Qt needs on Linux and its wheels lack, or prints the command that does.

Given `venv` or `xvfb`, it installs that instead.
"""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

# library: its package for apt-get and for pacman. dnf and zypper find a package by its library.
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
FONT = {
    "apt-get": "fonts-dejavu-core",
    "pacman": "ttf-dejavu",
    "dnf": "dejavu-sans-fonts",
    "zypper": "dejavu-fonts",
}
XVFB = {
    "apt-get": ["xvfb", "xauth"],
    "pacman": ["xorg-server-xvfb"],
    "dnf": ["xorg-x11-server-Xvfb"],
    "zypper": ["xvfb-run"],
}
INSTALL = {
    "apt-get": "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq",
    "pacman": "pacman -S --needed --noconfirm",
    "dnf": "dnf install -y",
    "zypper": "zypper -n install",
}


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def package(library: str, manager: str) -> str:
    named = dict(zip(("apt-get", "pacman"), LIBRARIES[library], strict=True))
    return named.get(manager, f'"{library}()(64bit)"')


def main() -> int:
    if sys.platform != "linux":
        return 0
    manager = next(filter(shutil.which, INSTALL), None)
    if sys.argv[1:] == ["venv"]:  # Debian and Ubuntu ship Python without it
        packages = [f"python3.{sys.version_info.minor}-venv"]
    elif sys.argv[1:] == ["xvfb"]:
        packages = [] if all(map(shutil.which, ("xvfb-run", "xauth"))) else XVFB.get(manager, ["xvfb-run"])
    else:
        missing = [library for library in LIBRARIES if not loads(library)]
        packages = sorted({package(library, manager) for library in missing}) if manager else missing
        if manager and not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
            packages.append(FONT[manager])
    if not packages:
        return 0
    if manager is None:
        print(f"memgui's window needs these, which are missing: {' '.join(packages)}", file=sys.stderr)
        return 1
    command = f"{INSTALL[manager]} {' '.join(packages)}"
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if not as_root or shutil.which("sudo"):
        print(f"Installing {' '.join(packages)}", file=sys.stderr)
        if subprocess.run([*as_root, "sh", "-c", command], stdout=sys.stderr, check=False).returncode == 0:
            return 0
    print(
        f"memgui needs some system packages. Install them with:\n\n  sudo sh -c '{command}'\n",
        file=sys.stderr,
    )
    return 1


if __name__ == "__main__":
    sys.exit(main())
