"""`rescorer serve`."""

import argparse
import os
from dataclasses import Field, fields
from typing import Any

from rescorer.errors import InputError
from rescorer_service.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Each flag has a variable too: --max-batch is RESCORER_MAX_BATCH. Flags win."
    for setting in fields(Settings):
        flag, about = "--" + setting.name.replace("_", "-"), setting.metadata
        if about["metavar"] is None:
            parser.add_argument(flag, action="store_true", default=None, help=about["help"])
        else:
            shown = f" (default: {setting.default})" if setting.default else ""
            parser.add_argument(
                flag, type=about["parse"], metavar=about["metavar"], help=about["help"] + shown
            )


def run(args: argparse.Namespace) -> None:
    from rescorer_service.server import serve

    serve(Settings(**{setting.name: _value(setting, args) for setting in fields(Settings)}))


def _value(setting: Field[Any], args: argparse.Namespace) -> Any:
    if (flagged := getattr(args, setting.name)) is not None:
        return flagged
    variable = f"RESCORER_{setting.name.upper()}"
    if not (text := os.environ.get(variable, "").strip()):
        return setting.default
    try:
        return setting.metadata["parse"](text)
    except argparse.ArgumentTypeError as error:
        raise InputError(f"{variable}: {error}") from None
