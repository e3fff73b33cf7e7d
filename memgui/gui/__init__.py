"""The window. It is the only package that imports Qt, and it holds no rules."""

import builtins
from importlib import import_module

# PySide wraps `import` to read each later module's source, for an option that memgui does not use.
# That took a fifth of the launch.
_plain_import = builtins.__import__
import_module("PySide6.QtCore")
builtins.__import__ = _plain_import
