"""What each command calls and prints."""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import morphsum
from morphsum.cli.parser import SEARCH_OPTIONS
from morphsum.data import read_texts
from morphsum.data.table import GENERATED, TARGETS
from morphsum.errors import SettingsError
from morphsum.presets import read_settings
from morphsum.settings import Settings
lazy from morphsum import scaffold
lazy from morphsum.explanation.files import explain_file
lazy from morphsum.generation.files import generate_files
lazy from morphsum.languages import learned

_MODEL_OPTIONS = ("model", "revision", "device", "precision", "batch_size", "jobs", *SEARCH_OPTIONS)
_INPUT_OPTIONS = ("text_column", "target_column", "file_encoding", "split", "dataset_config")
_HEADINGS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "chrf": "chrF"}
_INSPECTED = {
    "vocab. 95%": "{:,}",
    "vocab. 99%": "{:,}",
    "unknown": "{:.1f}%",
    "pieces/word": "{:.2f}",
    "copyable": "{:.1f}%",
    "fallback": "{:.2f}%",
    "words/s": "{:,}",
}


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name, value in vars(arguments).items() if name in names}


def _with_changes(arguments: Namespace) -> dict[str, Any]:
    """The options, over the settings of --set, over those of --config."""
    options = vars(arguments).copy()
    del options["command"]
    changes = read_settings(options.pop("config")) if "config" in options else {}
    changes |= dict(options.pop("set", []))
    Settings().updated(changes)
    return changes | options


def _named_files(text: str) -> tuple[str, list[str]]:
    name, sign, files = text.partition("=")
    return (name, files.split(",")) if sign and not Path(text).exists() else (text, [text])


def generate(arguments: Namespace) -> int:
    if not arguments.files and sys.stdin.isatty():
        print("Paste an article, then press Ctrl-D.", file=sys.stderr)
    refused = generate_files(
        morphsum.pipeline(**_given(arguments, *_MODEL_OPTIONS)),
        arguments.files or ["-"],
        **_given(arguments, "output", "lines", "reason_column", *_INPUT_OPTIONS),
    )
    return int(refused > 0)


def explain(arguments: Namespace) -> None:
    headline = morphsum.pipeline(**_given(arguments, *_MODEL_OPTIONS))
    explain_file(headline, arguments.file, arguments.output, **_given(arguments, "n", "row", *_INPUT_OPTIONS))


def train(arguments: Namespace) -> None:
    if "language" not in arguments and "base" not in arguments:
        raise SettingsError("Pass --language, such as ru, or --from with a model to fine-tune.")
    morphsum.train(**_with_changes(arguments))


def pretrain(arguments: Namespace) -> None:
    morphsum.pretrain(**_with_changes(arguments))
    print(f"Teach it headlines with: morphsum train DATA --from {arguments.output}", file=sys.stderr)


def compare(arguments: Namespace) -> None:
    options = _with_changes(arguments)
    as_json = options.pop("json", False)
    options["vary"] = dict(options.get("vary", []))
    options["outputs"] = dict(map(_named_files, options.get("outputs", [])))
    results = morphsum.compare(**options)
    print(json.dumps(results, indent=2) if as_json else results.markdown.rstrip())
    print(f"The table, the figures and report.html are in {arguments.output}.", file=sys.stderr)


def evaluate(arguments: Namespace) -> None:
    results = morphsum.evaluate(
        arguments.data,
        morphsum.pipeline(**_given(arguments, *_MODEL_OPTIONS)),
        **_given(arguments, "scorer", "stem", "sacrerouge", "target_file", *_INPUT_OPTIONS),
    )
    print(json.dumps(results, indent=2) if "json" in arguments else _table(results))


def score(arguments: Namespace) -> None:
    def read(path: str, column: str, defaults: tuple[str, ...]) -> list[str]:
        return read_texts(
            path,
            column=getattr(arguments, f"{column}_column", None),
            defaults=defaults,
            option=f"--{column}-column",
            **_given(arguments, "file_encoding"),
        )

    scores = morphsum.score(
        read(arguments.outputs, "output", (GENERATED, *TARGETS)),
        read(arguments.references, "target", TARGETS),
        **_given(arguments, "language", "scorer", "stem"),
    )
    print(json.dumps(scores, indent=2) if "json" in arguments else _table({"outputs": scores}))


def inspect(arguments: Namespace) -> None:
    options = _given(arguments, "preset", "rows", "target_file", *_INPUT_OPTIONS)
    results = morphsum.inspect(arguments.data, arguments.language, **options)
    if "json" in arguments:
        print(json.dumps({name: result._asdict() for name, result in results.items()}, indent=2))
        return
    print(" " * 12 + "".join(f"{heading:>13}" for heading in _INSPECTED))
    for name, (_, *figures) in results.items():
        cells = map(str.format, _INSPECTED.values(), figures, strict=True)
        print(f"{name:12}" + "".join(f"{cell:>13}" for cell in cells))
    print(f"From {next(iter(results.values())).rows:,} rows.")


def plugins(arguments: Namespace) -> None:
    for plugin in morphsum.plugins():
        about = plugin.problem or " ".join(plugin.encodings) or plugin.description
        print(f"{plugin.kind:9} {plugin.name:13} {plugin.distribution:23} {about}")


def new_language(arguments: Namespace) -> None:
    print(learned.new_language(arguments.code, arguments.treebank, arguments.output))
    print(f"Train with --language {arguments.output}", file=sys.stderr)


def new_plugin(arguments: Namespace) -> None:
    folder = scaffold.new_plugin(arguments.kind, arguments.name, arguments.output)
    print(f"Install it with: pip install -e {shlex.quote(str(folder.absolute()))}")


def _table(results: Mapping[str, Mapping[str, Any]]) -> str:
    lines = [" " * 14 + "".join(f"{heading:>9}" for heading in _HEADINGS.values())]
    for name, scores in results.items():
        lines.append(f"{name.replace('_', ' '):14}" + "".join(f"{scores[key]:9.2f}" for key in _HEADINGS))
    return "\n".join([*lines, scores["signature"]])
