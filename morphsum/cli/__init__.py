"""The command line. It only parses and prints: results go to stdout, and progress and errors to stderr."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence

from morphsum.cli.parser import build_parser
from morphsum.errors import MorphsumError
lazy from morphsum.cli import commands


def main(argv: Sequence[str] | None = None) -> int:
    """With no `argv`, the command is taken to be the whole process."""
    arguments = build_parser().parse_args(argv)
    if argv is None:
        atexit.register(_skip_teardown)
    log, handler = logging.getLogger("morphsum"), logging.StreamHandler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        return int(getattr(commands, arguments.command.replace("-", "_"))(arguments) or 0)
    except MorphsumError as error:
        print(f"morphsum: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes stdout again on exit, which would fail the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True


def _skip_teardown() -> None:
    """The interpreter would take torch apart, object by object, just before the memory is given back.

    Triton, which the optimisers of a CUDA build import, would report all of its objects as leaked.
    """
    if "triton" not in sys.modules:
        gc.freeze()
