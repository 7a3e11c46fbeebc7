"""Reads settings as they are typed on the command line."""

import json
from argparse import ArgumentTypeError
from typing import Any

_SPELLINGS = {"true": True, "false": False, "none": None}


def assignment(text: str) -> tuple[str, Any]:
    key, value = _split(text)
    return key, _value(value)


def alternatives(text: str) -> tuple[str, list[Any]]:
    key, values = _split(text)
    try:
        # A mapping or a list has commas of its own.
        return key, json.loads(f"[{values}]")
    except ValueError:
        return key, [_value(value.strip()) for value in values.split(",")]


def _split(text: str) -> tuple[str, str]:
    key, sign, value = (part.strip() for part in text.partition("="))
    if not sign:
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key.replace("-", "_"), value


def _value(text: str) -> Any:
    try:
        return _SPELLINGS[text.lower()] if text.lower() in _SPELLINGS else json.loads(text)
    except ValueError:
        return text
