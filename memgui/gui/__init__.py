"""The window. It is the only package that imports Qt, and it holds no rules."""
