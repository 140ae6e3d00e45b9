"""`rescorer serve`: each of the service's settings, as a flag and as a variable."""

import argparse
import os
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any

from rescorer.cli.numbers import positive_integer
from rescorer.errors import InputError
from rescorer_service.settings import Settings

_FILE_LISTS = ("phrases", "document")  # a flag for each file; a variable lists them as PATH does


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Each flag has a variable too: --max-batch is RESCORER_MAX_BATCH. Flags win."
    for setting in fields(Settings):
        flag, about = "--" + setting.name.replace("_", "-"), setting.metadata
        if setting.type is bool:
            parser.add_argument(flag, action="store_true", default=None, help=about["help"])
        elif setting.name in _FILE_LISTS:
            parser.add_argument(flag, action="append", **about)
        else:
            shown = f" (default: {setting.default})" if setting.default else ""
            parser.add_argument(
                flag, type=_reader(setting), metavar=about["metavar"], help=about["help"] + shown
            )


def run(args: argparse.Namespace) -> None:
    from rescorer_service.server import serve

    serve(Settings(**{setting.name: _value(setting, args) for setting in fields(Settings)}))


def _value(setting: Field[Any], args: argparse.Namespace) -> Any:
    if (flagged := getattr(args, setting.name)) is not None:
        return tuple(flagged) if setting.name in _FILE_LISTS else flagged
    variable = f"RESCORER_{setting.name.upper()}"
    text = os.environ.get(variable, "").strip()
    # Kubernetes gives every pod NAME_PORT=tcp://... for each Service called NAME.
    if not text or (setting.name == "port" and text.startswith(("tcp://", "udp://", "sctp://"))):
        return setting.default
    try:
        return _reader(setting)(text)
    except argparse.ArgumentTypeError as error:
        raise InputError(f"{variable}: {error}") from None


def _reader(setting: Field[Any]) -> Callable[[str], Any]:
    by_name: dict[str, Callable[[str], Any]] = {"port": _port, "api_keys": _keys}
    by_name |= dict.fromkeys(_FILE_LISTS, lambda text: tuple(text.split(os.pathsep)))
    by_type: dict[object, Callable[[str], Any]] = {int: positive_integer, bool: _switch}
    return by_name.get(setting.name) or by_type.get(setting.type, str)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _keys(text: str) -> tuple[str, ...]:
    keys = tuple(key.strip() for key in text.split(","))
    if not all(key and key.isascii() and key.isprintable() for key in keys):
        raise argparse.ArgumentTypeError("each key must be one or more printable ASCII characters")
    return keys


def _switch(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither true nor false")
    return text.lower() in ("1", "true", "yes", "on")
