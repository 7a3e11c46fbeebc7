"""The cases of each part. A model is trained by one case and used by the next, so they run in order."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import morphsum
from morphsum.data import Pair, read_pairs
from morphsum.scoring import SCORERS
from sweep import work
from sweep.timing import Case

type Cases = Iterator[Case]
_CLI = ("-m", "morphsum")
_CORPORA = {"ru": "ru", "tr": "tr", "pl": "pl", "uk": "uk", "en": "en-gigaword", "fi": "fi"}
_CONTROLS: dict[str, dict[str, Any]] = {
    "none": {},
    "max_chars": {"max_chars": 50},
    "include": {"include": "Россия"},
    "exclude": {"exclude": "Россия,новый,заявить"},
    "prefix": {"prefix": "СМИ:"},
    "faithful off": {"faithful": False},
}
#: Barely trained models would stop anywhere, so their lengths are fixed.
_HEADLINE, _SUMMARY = {"min_words": 10, "max_words": 10}, {"min_words": 100, "max_words": 100}
_MANY, _FEW, _TRAINING_ROWS, _STEPS, _LONG_ARTICLES = 200, 10, 500, 10, 200


class Input(NamedTuple):
    label: str
    items: int
    path: Path


def _options(settings: Mapping[str, Any]) -> list[str]:
    flags = {name.replace("_", "-"): value for name, value in settings.items()}
    return [f"--no-{flag}" if value is False else f"--{flag}={value}" for flag, value in flags.items()]


@dataclass(frozen=True)
class Parts:
    """Each public method is a part."""

    data: Path
    scratch: Path

    def _pairs(self, corpus: str, split: str = "valid") -> list[Pair]:
        return read_pairs(self.data / corpus / f"{split}.jsonl.gz")

    def _input(self, corpus: str, label: str, pairs: Sequence[Pair]) -> Input:
        path = self.scratch / f"{corpus} {label}.jsonl"
        rows = (json.dumps({"text": text, "title": title}, ensure_ascii=False) for text, title in pairs)
        path.write_text("\n".join(rows) + "\n", "utf-8")
        return Input(label, len(pairs), path)

    def _inputs(self, corpus: str = "ru", many: int = _MANY) -> list[Input]:
        """One article, many, and a very long one."""
        pairs = self._pairs(corpus)
        long = " ".join(pair.text for pair in pairs[:_LONG_ARTICLES])
        return [
            self._input(corpus, "1 article", pairs[:1]),
            self._input(corpus, f"{many} articles", pairs[:many]),
            self._input(corpus, f"1 of {len(long.split()):,} words", [Pair(long, pairs[0].target)]),
        ]

    def _generate(self, name: str, model: Path | str, given: Input, search: Mapping[str, Any]) -> Case:
        command = [*_CLI, "generate", given.path, f"--model={model}", "--device=cpu", *_options(search)]
        return Case(
            name, given.label, given.items, partial(work.generate, model, given.path, search), command
        )

    def _train(self, name: str, corpus: str, pairs: Sequence[Pair], options: dict[str, Any]) -> Case:
        data = self._input(corpus, f"{len(pairs)} pairs", pairs)
        valid = self._input(corpus, "held", self._pairs(corpus)[-1:])
        options = {"max_steps": _STEPS, "valid": valid.path} | options
        label = f"{data.label}, {options['max_steps']} steps"
        return Case(
            f"{name}: train", label, data.items, partial(work.train, data.path, self.scratch / name, options)
        )

    def _model(self, name: str, corpus: str, **options: Any) -> Cases:
        """Train a model and use it. The command line adds the same to each input, so it is given one."""
        pairs = self._pairs(corpus, "train")[:_TRAINING_ROWS]
        yield self._train(name, corpus, pairs, options)
        for given in self._inputs(corpus):
            case = self._generate(f"{name}: generate", self.scratch / name, given, _HEADLINE)
            yield case if given.items > 1 else case._replace(command=())

    def _installed(self, kind: str) -> list[str]:
        return [plugin.name for plugin in morphsum.plugins() if plugin.kind == kind]

    def _learn(self, output: Path) -> Case:
        treebank = self.data / "ud/fi_tdt-ud-dev.conllu.gz"
        command = [*_CLI, "new-language", "fi", "--treebank", treebank, "--output", f"{output}-cli"]
        return Case(
            "new-language", treebank.name, 1, partial(work.new_language, "fi", treebank, output), command
        )

    def startup(self) -> Cases:
        article = Path(__file__).parents[2] / "examples/bridge.txt"
        call = f"import morphsum; print(morphsum.pipeline()(open({str(article)!r}, encoding='utf-8').read()))"
        yield Case("morphsum --help", "", 1, None, [*_CLI, "--help"])
        yield Case("import torch", "", 1, None, ["-c", "import torch"])
        yield Case("first headline, morphsum generate", "1 article", 1, None, [*_CLI, "generate", article])
        yield Case("first headline, a script", "1 article", 1, None, ["-c", call])

    def encodings(self) -> Cases:
        for name in self._installed("encoding"):
            yield from self._model(name, "ru", encoding=name)

    def features(self) -> Cases:
        for name in self._installed("feature"):
            language = "en" if name == "spacy" else "ru"
            yield from self._model(
                name, _CORPORA[language], language=language, features=[name], salience=False
            )

    def languages(self) -> Cases:
        for name, corpus in _CORPORA.items():
            yield from self._model(name, corpus, language=name)
        yield self._learn(self.scratch / "finnish")
        yield from self._model("learned fi", "fi", language=self.scratch / "finnish")

    def controls(self) -> Cases:
        inputs = self._inputs()
        for name, search in _CONTROLS.items():
            yield from (self._generate(name, "ru-headline", given, search) for given in inputs)

    def candidates(self) -> Cases:
        for label, items, path in self._inputs(many=_FEW):
            page = [*_CLI, "explain", path, "--output", self.scratch / "page.html"] if items == 1 else []
            yield Case("5 candidates", label, items, partial(work.candidates, path, 5))
            yield Case("20 candidates", label, items, partial(work.candidates, path, 20))
            yield Case("explain", label, items, partial(work.explain, path), page)
            yield Case("a headline's score", label, items, partial(work.rate, path))

    def scorers(self) -> Cases:
        for scorer in SCORERS:
            language, summaries = ("en", "en-cnndm") if scorer == "perl" else ("ru", "ru-summary")
            options = {"scorer": scorer, "language": language}
            sizes = [(_CORPORA[language], 1, "headline"), (_CORPORA[language], 1000, "headlines")]
            for corpus, items, kind in [*sizes, (summaries, 300, "summaries")]:
                # The start of an article stands in for a model's output.
                pairs = self._pairs(corpus)[:items]
                outputs, references = self.scratch / "outputs.txt", self.scratch / "references.txt"
                rows = [(text.split()[: len(target.split())], target.split()) for text, target in pairs]
                for path, lines in zip((outputs, references), zip(*rows, strict=True), strict=True):
                    path.write_text("".join(" ".join(line) + "\n" for line in lines), "utf-8")
                command = [*_CLI, "score", outputs, references, *_options(options)]
                yield Case(
                    scorer,
                    f"{items} {kind}",
                    items,
                    partial(work.score, outputs, references, options),
                    command,
                )

    def commands(self) -> Cases:
        """Those that no other part runs."""
        for label, items, path in self._inputs():
            yield Case("evaluate", label, items, partial(work.evaluate, path), [*_CLI, "evaluate", path])
        for rows in (50, _TRAINING_ROWS):
            pairs = self._pairs("ru", "train")[:rows]
            label, items, path = self._input("ru", f"{rows} pairs", pairs)
            yield Case(
                "inspect",
                label,
                items,
                partial(work.inspect, path),
                [*_CLI, "inspect", path, "--language=ru"],
            )
            valid = self._input("ru", "held", self._pairs("ru")[-1:]).path
            for name, flag, options in [
                ("new", "--language=ru", {}),
                ("tuned", "--from=ru-headline", {"base": "ru-headline"}),
            ]:
                folder = f"{name} {rows}"
                command = [
                    *_CLI,
                    "train",
                    path,
                    flag,
                    f"--valid={valid}",
                    f"--max-steps={_STEPS}",
                    "--device=cpu",
                ]
                case = self._train(folder, "ru", pairs, options)
                yield case._replace(
                    name=f"train {flag}", command=[*command, "--output", self.scratch / f"{folder} cli"]
                )
        yield Case("plugins", "", 1, work.plugins, [*_CLI, "plugins"])
        command = [*_CLI, "new-plugin", "feature", "example", "--output", self.scratch / "plugin-cli"]
        yield Case("new-plugin", "", 1, partial(work.new_plugin, self.scratch / "plugin"), command)

    def summaries(self) -> Cases:
        """400 words in, 100 out."""
        for language, corpus in [("ru", "ru-summary"), ("en", "en-cnndm")]:
            training, unseen = (
                sorted(
                    self._pairs(corpus, split),
                    key=lambda pair: (len(pair.text.split()) < 400, abs(len(pair.target.split()) - 90)),
                )
                for split in ("train", "valid")
            )
            inputs = [
                self._input(corpus, "1 article", unseen[:1]),
                self._input(corpus, "32 articles", unseen[:32]),
            ]
            for coverage in (None, 0):
                name = f"{corpus}, {'no ' * (coverage is None)}coverage"
                options = {
                    "language": language,
                    "preset": "summary",
                    "source_words": 400,
                    "coverage_from": coverage,
                }
                yield self._train(name, corpus, training[:160], options)
                yield from (
                    self._generate(f"{name}: generate", self.scratch / name, given, _SUMMARY)
                    for given in inputs
                )
