"""Every setting, with its default and its meaning. The command line and the docs derive from this file."""

import difflib
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import Field, asdict, dataclass, field, fields, replace
from numbers import Real
from types import UnionType
from typing import Any, Literal, Self, get_args, get_origin

from morphsum.errors import SettingsError

_CHARS_PER_LONG_WORD = 10


def _setting(default: Any, meaning: str, least: float = 1, most: float = math.inf) -> Any:
    """`least` and `most` bound a number."""
    return field(default_factory=lambda: default, metadata={"meaning": meaning, "range": (least, most)})


@dataclass(frozen=True)
class _Group:
    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if not _is_a(value, setting.type):
                raise SettingsError(f"{setting.name} must be {_describe(setting.type)}, not {value!r}.")
            least, most = setting.metadata["range"]
            if _is_a(value, float) and not least <= value <= most:
                bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                raise SettingsError(f"{setting.name} must be {bounds}, not {value!r}.")

    def updated(self, changes: Mapping[str, Any]) -> Self:
        _reject_unknown(changes, [setting.name for setting in fields(self)])
        return replace(self, **{name: _plain(value) for name, value in changes.items()})


@dataclass(frozen=True)
class TextSettings(_Group):
    """What the model reads and can write."""

    source_words: int = _setting(80, "Words and signs read from the start of an article")
    target_words: int = _setting(30, "Words and signs kept of a training headline")
    vocabulary: int = _setting(20_000, "Tokens that have an embedding", 10)
    output_vocabulary: int = _setting(4_000, "Of those, tokens that can be written without copying", 10)
    min_count: int = _setting(3, "Training rows that a token must occur in to have an embedding")
    case_patterns: int | None = _setting(
        None, "Most patterns of capitals that it learns; a copy keeps any", 3
    )
    salience: bool = _setting(True, "Add the `salience` feature to those asked for")
    options: Mapping[str, Any] = _setting(
        {}, 'Options of the encoding and features, as `{"bpe": {"size": 4000}}`'
    )


@dataclass(frozen=True)
class ModelSettings(_Group):
    """The network."""

    embedding_size: int = _setting(128, "Width of token embeddings; a file of `vectors` sets it")
    factor_size: int = _setting(32, "Greatest width of a factor's or a feature's embedding")
    cell: Literal["lstm", "gru"] = _setting("lstm", "Recurrent cell")
    encoder: Literal["recurrent", "transformer"] = _setting("recurrent", "Kind of encoder")
    encoder_layers: int = _setting(1, "Encoder layers", 1, 12)
    encoder_size: int = _setting(128, "Hidden size of each direction; a Transformer is twice as wide")
    decoder_layers: int = _setting(1, "Decoder layers", 1, 3)
    decoder_size: int = _setting(256, "Hidden size of the decoder")
    attention: Literal["dot", "additive"] = _setting("dot", "How a source position is scored")
    input_feeding: bool = _setting(False, "Feed each step's context vector to the next step")
    copy: bool = _setting(True, "Let the model copy from the article")
    selective_read: bool = _setting(True, "Tell the decoder where in the article its tokens stand")
    own_pointer: bool = _setting(True, "Copy by a second attention, which has seen the first one's context")
    selection: bool = _setting(True, "Learn which source tokens get copied, and lean the attention to them")
    coverage_from: int | None = _setting(
        None, "Step from which coverage enters the attention and the loss", 0
    )
    features_at: Literal["input", "output"] = _setting("input", "Where features join the encoder")
    heads: Literal["conditioned", "independent"] = _setting(
        "conditioned", "Whether factor heads see the token"
    )
    tie_output: bool = _setting(True, "Use the embeddings as the output layer")
    dropout: float = _setting(0.25, "Dropout between layers", 0, 0.9)
    token_dropout: float = _setting(0.15, "Share of tokens read as unknown in training", 0, 0.9)
    cloze: float = _setting(0.0, "Share of source tokens that the encoder must guess in training", 0, 0.9)


@dataclass(frozen=True)
class TrainingSettings(_Group):
    """How the weights are learned."""

    batch_size: int = _setting(32, "Pairs in a step")
    optimizer: Literal["adam", "adamw", "adagrad", "muon"] = _setting("adamw", "Optimiser")
    learning_rate: float = _setting(0.002, "Learning rate after the warm-up", 1e-9)
    warmup_steps: int = _setting(50, "Steps over which the learning rate rises", 0)
    weight_decay: float = _setting(0.05, "Weight decay of `adamw` and `muon`", 0)
    clip: float = _setting(2.0, "Greatest gradient norm; 0 for no clipping", 0)
    coverage_weight: float = _setting(1.0, "Weight of the coverage loss", 0)
    risk_weight: float = _setting(0.0, "Weight of the loss that rewards ROUGE in sampled headlines", 0)
    averaging: float = _setting(
        0.999, "Decay of the running average of weights that is saved; 0 for none", 0, 1
    )
    base_share: float = _setting(0.0, "Share of the base's own weights in a fine-tuned model", 0, 0.99)
    vectors: str | None = _setting(None, "GloVe or word2vec text file to start the embeddings from")
    freeze_vectors: bool = _setting(False, "Keep the embeddings found in `vectors` unchanged")
    validate_every: int | None = _setting(
        None, "Steps between validations; by default an epoch, 100 to 2,000"
    )
    pretraining: bool = _setting(False, "Whether the targets are the articles' sentences; `pretrain` sets it")
    seed: int = _setting(0, "Seed of the weights, the batches and the held-out rows", 0, 2**31)


@dataclass(frozen=True)
class Budget(_Group):
    """When training stops and saves. Only these may change on resuming."""

    max_steps: int | None = _setting(None, "Stop at this step")
    max_minutes: float | None = _setting(
        None, "Stop after training this long, counted anew on resuming", 1e-9
    )
    patience: int = _setting(4, "Stop after this many validations with no better ROUGE")
    save_every: int = _setting(1000, "Steps between checkpoints")


@dataclass(frozen=True)
class SearchSettings(_Group):
    """How a headline is searched for. A pipeline can override these in any call."""

    beam: int = _setting(4, "Hypotheses kept at each step", 1, 256)
    min_words: int = _setting(4, "Fewest words, unless the article or the training headlines are shorter")
    max_words: int = _setting(18, "Most words", 1, 1000)
    max_chars: int | None = _setting(None, "Most characters, spaces included")
    include: tuple[str, ...] = _setting((), "Words or phrases that the headline holds, in any inflection")
    exclude: tuple[str, ...] = _setting((), "Words or phrases that it does not hold, in any inflection")
    prefix: str = _setting("", "Words that it starts with")
    faithful: bool = _setting(True, "Make up no number or personal name, and keep each word's negation")
    length_penalty: float = _setting(
        1.0, "A score is the log-probability over the length to this power", 0, 5
    )
    overlap_reward: float = _setting(
        1.5, "Gain for each word of the article, times its chance of being in a headline", 0, 10
    )
    novelty_penalty: float = _setting(1.0, "Cost of each content word that the article lacks", 0, 100)
    splice_penalty: float = _setting(2.0, "Cost of each move to another sentence of the article", 0, 100)
    block_repeats: int = _setting(
        1, "No run of this many words repeats; at 1, function words may; 0 for off", 0, 9
    )

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A limit that is asked for moves the other one out of its way."""
        lists = {name: _phrases(changes[name]) for name in ("include", "exclude") if name in changes}
        unset = {"prefix": ""} if changes.get("prefix", "") is None else {}
        result = super().updated({**changes, **lists, **unset})
        if changes.get("max_chars") and "min_words" not in changes:
            room = max(changes["max_chars"] // _CHARS_PER_LONG_WORD, 1)
            result = replace(result, min_words=min(result.min_words, room))
        if result.min_words <= result.max_words:
            return result
        if {"min_words", "max_words"} <= changes.keys():
            raise SettingsError(f"min_words is {result.min_words}, more than max_words, {result.max_words}.")
        limit = changes.get("min_words", result.max_words)
        return replace(result, min_words=limit, max_words=limit)


@dataclass(frozen=True)
class Settings:
    """All the groups. No name occurs in two, so users never spell a group."""

    text: TextSettings = field(default_factory=TextSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    budget: Budget = field(default_factory=Budget)
    search: SearchSettings = field(default_factory=SearchSettings)

    def updated(self, changes: Mapping[str, Any]) -> Settings:
        _reject_unknown(changes, list(self.flat()))
        return Settings(
            **{
                name: group.updated({key: value for key, value in changes.items() if key in vars(group)})
                for name, group in vars(self).items()
            }
        )

    def flat(self) -> dict[str, Any]:
        return {key: value for group in asdict(self).values() for key, value in group.items()}

    def described(self) -> Iterator[tuple[str, Any, str]]:
        """The name, value and meaning of each setting."""
        for group in vars(self).values():
            yield from ((s.name, getattr(group, s.name), _meaning(s)) for s in fields(group))


def _plain(value: Any) -> Any:
    """Paths and numpy's numbers become what JSON can hold."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, Real) and hasattr(value, "item") else value


def _phrases(value: Any) -> Any:
    """One string or several, each of which may list phrases with commas. What is neither is left to fail."""
    if value is None:
        return ()
    items = [value] if isinstance(value, str) else list(value) if isinstance(value, Iterable) else None
    if items is None or not all(isinstance(item, str) for item in items):
        return items or value
    phrases = [phrase.strip() for item in items for phrase in re.split(r"(?<!\d),|,(?!\d)", item)]
    return tuple(filter(None, sorted(phrases) if isinstance(value, Set) else phrases))


def _meaning(setting: Field[Any]) -> str:
    choices = f": {_describe(setting.type)}" if get_origin(setting.type) is Literal else ""
    return f"{setting.metadata['meaning']}{choices}"


def _reject_unknown(changes: Mapping[str, Any], known: list[str]) -> None:
    for key in changes:
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1, cutoff=0.75)
            way_out = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."
            raise SettingsError(f"There is no setting {key!r} here. {way_out}")


def _is_a(value: object, kind: Any) -> bool:
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    if isinstance(kind, UnionType):
        return any(_is_a(value, option) for option in get_args(kind))
    if isinstance(value, bool):
        return kind is bool
    return isinstance(value, (int, float) if kind is float else get_origin(kind) or kind)


def _describe(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(get_args(kind))
    if isinstance(kind, UnionType):
        return " or ".join(map(_describe, get_args(kind)))
    names = {int: "a whole number", float: "a number", bool: "true or false", str: "text", type(None): "null"}
    return names.get(kind, "a word or a list of words" if get_origin(kind) is tuple else "a mapping")
