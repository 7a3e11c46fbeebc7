"""The commands and their options. One left out is not passed on, so each default is the Python API's."""

import argparse
import json
from collections.abc import Mapping
from typing import Any

import morphsum
from morphsum.cli.values import alternatives, assignment
from morphsum.presets import DEFAULT_PRESET, PRESETS
from morphsum.settings import SearchSettings, Settings

#: The settings that have an option of their own; `--set` reaches the rest.
TRAINING_OPTIONS = {"max_steps": int, "max_minutes": float, "batch_size": int, "seed": int, "save_every": int}
SEARCH_OPTIONS = {
    name: int if value is None else type(value) for name, value in vars(SearchSettings()).items()
}
_JOBS_HELP = "processes that share the articles on a CPU, at most one for each core (default: 1)"
_PRESET_HELP = f"{', '.join(PRESETS)} (default: {DEFAULT_PRESET})"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("morphsum", description=morphsum.__doc__)
    parser.add_argument("--version", action="version", version=f"morphsum {morphsum.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, meaning: str, **options: Any) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=meaning,
            description=meaning,
            argument_default=argparse.SUPPRESS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **options,
        )

    _generate(command("generate", "Write a headline for each article."))
    _explain(
        command("explain", "Write a page that shows an article's candidates, and where their words are from.")
    )
    _train(command("train", "Train a model on articles and their headlines.", epilog=_settings_help()))
    _pretrain(command("pretrain", "Train a base on articles alone, for `train --from`."))
    _evaluate(command("evaluate", "Score a model, beside the first sentence of each article."))
    _score(command("score", "Score outputs against references."))
    _compare(
        command("compare", "Train a grid on equal terms, or take ready models, and report the differences.")
    )
    _inspect(command("inspect", "Show how each encoding would treat a corpus."))
    command("plugins", "List the installed languages, encodings and features.")
    _new_language(command("new-language", "Learn a language's morphology from a treebank."))
    _new_plugin(command("new-plugin", "Write a working plugin, ready to edit and install."))
    return parser


def _generate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        default=[],
        metavar="FILE",
        help="a text file or stdin is one article; a table or a Hub id is one per row",
    )
    parser.add_argument("--output", metavar="FILE", help="its extension gives the format; by default, stdout")
    parser.add_argument("--lines", action="store_true", help="each line of a text file is an article")
    parser.add_argument(
        "--reason-column", metavar="NAME", help="add a column that says why a row got nothing"
    )
    _add_input(parser, "text")
    _add_dataset(parser, "train")
    _add_model(parser)
    parser.add_argument("--jobs", type=int, metavar="N", help=_JOBS_HELP)


def _explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a text file, or - for stdin, or a table with --row")
    parser.add_argument("--output", required=True, metavar="FILE", help="the HTML page to write")
    parser.add_argument("--candidates", type=int, dest="n", metavar="N", help="how many (default: 5)")
    parser.add_argument("--row", type=int, metavar="N", help="which of a table's rows, counted from 1")
    _add_input(parser, "text")
    _add_model(parser)


def _train(parser: argparse.ArgumentParser) -> None:
    _add_corpus(parser, language_required=False)
    parser.add_argument(
        "--from", dest="base", metavar="MODEL", help="fine-tune this model, such as ru-headline"
    )
    _add_valid(parser)
    _add_run(parser)


def _pretrain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table, a folder of .txt files, or a Hub id")
    parser.add_argument(
        "--lines", action="store_true", help="DATA is a text file with an article on each line"
    )
    _add_language(parser)
    _add_input(parser, "text")
    _add_dataset(parser, "train")
    _add_run(parser)


def _add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", required=True, metavar="DIR", help="the model folder to write")
    parser.add_argument("--encoding", help="by default, the best that the language supports")
    parser.add_argument("--feature", action="append", dest="features", metavar="NAME", help="may be repeated")
    _add_changes(parser)
    _add_settings(parser, TRAINING_OPTIONS)
    parser.add_argument("--resume", action="store_true", help="continue from the checkpoint in DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace the model in DIR")
    _add_hardware(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table, or a Hub id")
    parser.add_argument("--sacrerouge", metavar="FILE", help="also write the outputs in SacreROUGE's JSONL")
    _add_dataset(parser, "test")
    _add_scoring(parser)
    _add_pairs(parser)
    _add_model(parser)
    parser.add_argument("--jobs", type=int, metavar="N", help=_JOBS_HELP)


def _score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("outputs", metavar="OUTPUTS", help="a text file with one on each line, or a table")
    parser.add_argument("references", metavar="REFERENCES", help="the same, in the same order")
    parser.add_argument("--language", help="sets casing, folds and lemmas (default: ru)")
    _add_scoring(parser)
    _add_input(parser, "output", "target")


def _compare(parser: argparse.ArgumentParser) -> None:
    def several(option: str, metavar: str, meaning: str, **more: Any) -> None:
        parser.add_argument(option, nargs="+", action="extend", metavar=metavar, help=meaning, **more)

    parser.add_argument(
        "data", nargs="?", metavar="DATA", help="a table to train on, or a folder with train, valid and test"
    )
    parser.add_argument("--output", required=True, metavar="DIR", help="a folder used before is resumed")
    several("--test", "FILE", "tables to score on")
    _add_valid(parser)
    parser.add_argument("--language", help="by default, the recipe's, else the first model's, else ru")
    parser.add_argument("--recipe", metavar="FILE", help="a TOML file of named rows")
    several("--encodings", "NAME", "a row for each")
    several("--features", "SET", "a row for each, such as: none grammemes grammemes+navec")
    several("--vary", "KEY=A,B", "a row for each value of a setting", type=alternatives)
    several("--seeds", "N", "each row is trained with each (default: 0)", type=int)
    parser.add_argument("--epochs", type=float, metavar="N", help="each run's budget (default: 3)")
    _add_settings(parser, {"max_steps": int})
    parser.add_argument("--preset", help=_PRESET_HELP)
    _add_changes(parser)
    several("--models", "MODEL", "a row for each model folder or Hub id")
    several("--outputs", "FILE", "a row for each; with several test files, NAME=FILE,FILE")
    parser.add_argument("--baseline", metavar="ROW", help="by default, the first")
    parser.add_argument("--pool", action=argparse.BooleanOptionalAction, help="also score the tests as one")
    parser.add_argument("--jobs", type=int, metavar="N", help="runs at once, on one thread each")
    _add_scoring(parser)
    _add_pairs(parser)
    several("--test-target-file", "FILE", "the same as --target-file, for each of --test")
    _add_hardware(parser)


def _inspect(parser: argparse.ArgumentParser) -> None:
    _add_corpus(parser)
    parser.add_argument("--rows", type=int, metavar="N", help="the size of the sample (default: 10,000)")
    parser.add_argument("--json", action="store_true", help="print JSON")


def _new_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "code", metavar="CODE", help="such as fi; an installed language lends its casing and stemmer"
    )
    parser.add_argument(
        "--treebank",
        required=True,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="CoNLL-U, gzipped or not",
    )
    parser.add_argument("--output", required=True, metavar="DIR", help="then works wherever a language does")


def _new_plugin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=("language", "encoding", "feature"))
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--output", required=True, metavar="DIR", help="a new or empty folder")


def _add_corpus(parser: argparse.ArgumentParser, language_required: bool = True) -> None:
    parser.add_argument("data", metavar="DATA", help="a table, or a Hub id")
    _add_language(parser, language_required)
    _add_pairs(parser)
    _add_dataset(parser, "train")


def _add_language(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "--language", required=required, help="such as ru, generic, or a folder from new-language"
    )
    parser.add_argument("--preset", help=_PRESET_HELP)


def _add_pairs(parser: argparse.ArgumentParser) -> None:
    _add_input(parser, "text", "target")
    parser.add_argument(
        "--target-file", metavar="FILE", help="a headline on each line; DATA then has an article on each"
    )


def _add_valid(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--valid", metavar="DATA", help="by default, a small part of the data is held out")
    parser.add_argument("--valid-target-file", metavar="FILE", help="the same as --target-file, for --valid")


def _add_changes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a TOML or JSON file of settings")
    parser.add_argument(
        "--set", action="append", type=assignment, metavar="KEY=VALUE", help="may be repeated"
    )


def _add_dataset(parser: argparse.ArgumentParser, split: str) -> None:
    parser.add_argument(
        "--split", metavar="NAME", help=f"of a Hub dataset (default: {split}), or a workbook's sheet"
    )
    parser.add_argument("--dataset-config", metavar="NAME", help="of a Hub dataset that has several")


def _add_input(parser: argparse.ArgumentParser, *columns: str) -> None:
    defaults = {
        "text": "text",
        "target": "title, else summary; first-line for a folder of texts",
        "output": "generated",
    }
    for column in columns:
        parser.add_argument(f"--{column}-column", metavar="NAME", help=f"default: {defaults[column]}")
    parser.add_argument("--file-encoding", metavar="NAME", help="of the input files (default: utf-8)")


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model folder or a Hub id (default: the bundled ru-headline)")
    parser.add_argument("--revision", help="of a Hub model: a branch, a tag or a commit")
    _add_settings(parser, SEARCH_OPTIONS)
    parser.add_argument("--batch-size", type=int, metavar="N", help="articles searched at once")
    _add_hardware(parser)


def _add_hardware(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: CUDA if there is one)")
    parser.add_argument("--precision", help="fp32, bf16, or auto for bf16 where the hardware has it")


def _add_scoring(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scorer", help="unicode (default), lemma, or perl for comparing with English papers"
    )
    parser.add_argument(
        "--no-stem", action="store_false", dest="stem", help="turn off the perl scorer's stemming"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with precision and recall")


def _add_settings(parser: argparse.ArgumentParser, types: Mapping[str, type]) -> None:
    forms: dict[type, dict[str, Any]] = {
        bool: {"action": argparse.BooleanOptionalAction},
        tuple: {"action": "append", "metavar": "WORDS"},
        str: {"metavar": "TEXT"},
    }
    for name, _, meaning in Settings().described():
        if name in types:
            form = forms.get(types[name], {"type": types[name], "metavar": "N"})
            parser.add_argument(f"--{name.replace('_', '-')}", help=meaning, **form)


def _settings_help() -> str:
    lines = (
        f"  {f'{name}={json.dumps(value)}':28}{meaning}" for name, value, meaning in Settings().described()
    )
    return "\n".join([f"settings, with the values of the preset {DEFAULT_PRESET}:", *lines])
