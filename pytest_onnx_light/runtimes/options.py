"""The options that follow a built-in name, as in onnxruntime?optimization=none&threads=1."""

import difflib
from collections.abc import Collection, Mapping
from typing import TypeVar

from ..core.errors import ConfigurationError

T = TypeVar("T")


def parse_options(text: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for entry in text.split("&"):
        key, _, value = (part.strip() for part in entry.partition("="))
        if not (key and value):
            raise ConfigurationError(f"an option is written NAME=VALUE, not {entry!r}")
        if key in options:
            raise ConfigurationError(f"the option {key!r} is given twice")
        options[key] = value
    return options


def unknown_option(key: str, who: str, known: Collection[str]) -> ConfigurationError:
    spelled = {name.lower(): name for name in known}
    close = difflib.get_close_matches(key.lower(), spelled, n=1)
    hint = (
        f"did you mean {spelled[close[0]]!r}?" if close else f"it has {', '.join(known) or 'none'}"
    )
    return ConfigurationError(f"{who} has no option {key!r}; {hint}")


def choice(key: str, value: str, choices: Mapping[str, T]) -> T:
    if value.lower() not in choices:
        raise ConfigurationError(f"{key} is one of {', '.join(choices)}, not {value!r}")
    return choices[value.lower()]


def count(key: str, value: str) -> int:
    if not (value.isdecimal() and int(value) <= 4096):
        raise ConfigurationError(f"{key} is a number from 0 to 4096, not {value!r}")
    return int(value)
