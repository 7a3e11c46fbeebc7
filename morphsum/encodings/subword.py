"""What the learned subword encodings share."""

from morphsum.encodings.base import Encoding
from morphsum.errors import PluginError, SettingsError
from morphsum.languages import Language


class SubwordEncoding(Encoding):
    """An encoding with up to `size` pieces, learned from the training texts."""

    def __init__(self, language: Language, size: int = 8000) -> None:
        super().__init__(language)
        if not isinstance(size, int) or size < 1:
            raise SettingsError(f"The number of subwords must be a positive whole number, not {size!r}.")
        self.size = size

    def _unfitted(self) -> PluginError:
        return PluginError("A subword encoding learns its pieces from data. Call fit(texts) first.")
