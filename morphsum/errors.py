"""The one family of exceptions. A message names the bad value, where it was, and the way out."""


class MorphsumError(Exception):
    """Something that the caller can put right."""


class DataError(MorphsumError, ValueError):
    """A file, a row or an article cannot be used."""


class SettingsError(MorphsumError, ValueError):
    """An option is unknown, or its value is not allowed."""


class PluginError(MorphsumError):
    """A language, encoding or feature is missing, broken, or lacks what another one needs."""


class ModelError(MorphsumError):
    """A model folder or a checkpoint cannot be read or written, or training has diverged."""
