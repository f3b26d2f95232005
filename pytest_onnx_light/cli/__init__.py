"""The command line: python -m pytest_onnx_light."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence

from ..core.arithmetic import ieee_arithmetic
from ..runtimes.spec import import_named
from . import cases, explain, report

USAGE_ERROR = 2
INTERRUPTED, BROKEN_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m pytest_onnx_light")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (cases, explain, report):
        module.add_commands(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    given = sys.argv[1:] if arguments is None else arguments
    # An option may be spelt as it is for pytest.
    options = make_parser().parse_args([re.sub("^--onnx-", "--", word) for word in given])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        for name in getattr(options, "modules", ()):
            import_named(name)
        with ieee_arithmetic():
            status = int(options.command(options) or 0)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0 if options.command in cases.LISTINGS else BROKEN_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ValueError, TypeError, OSError, RuntimeError, MemoryError) as error:
        print(f"error: {error}", file=sys.stderr)
        return USAGE_ERROR
    return status
