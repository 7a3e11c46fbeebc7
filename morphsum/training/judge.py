"""Validation: ROUGE of the headlines that the weights so far give."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor

from morphsum.atomic import writing
from morphsum.data import Pair
from morphsum.folder import CARD, Model, save_model
from morphsum.folder.model import read_text
from morphsum.generation.headliner import Headliner, best_text
from morphsum.hub.card import is_untouched
from morphsum.model.hardware import Hardware
from morphsum.scoring import METRICS, rouge


class Judge:
    """Validates and saves weights, apart from the network that is being trained."""

    def __init__(self, model: Model, hardware: Hardware, held: Sequence[Pair], folder: Path) -> None:
        self._model, self._folder = model, folder
        self._headliner = Headliner(model, hardware)
        self._articles = self._headliner.encode([pair.text for pair in held])
        self._references = [pair.target for pair in held]

    def validate(self, weights: Mapping[str, Tensor]) -> dict[str, float]:
        self._model.network.load_state_dict(weights)
        self._headliner.searcher.network = self._model.network.frozen(self._headliner.hardware)
        found = self._headliner.search(self._articles, self._model.settings.search)
        scores = rouge(map(best_text, found), self._references, self._model.preprocessor.language)
        return {name: scores[name] for name in METRICS}

    def keep(self, weights: Mapping[str, Tensor], validation: Mapping[str, float] | None) -> None:
        self._model.network.load_state_dict(weights)
        save_model(self._folder, self._model._replace(validation=validation))
        # A generated card describes the model that was here before. One that someone edited is theirs.
        if is_untouched(read_text(self._folder, CARD)):
            with writing(self._folder / CARD):
                (self._folder / CARD).unlink()
