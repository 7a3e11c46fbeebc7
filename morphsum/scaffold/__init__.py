"""Writes the project of a new plugin."""

from morphsum.scaffold.project import new_plugin

__all__ = ["new_plugin"]
