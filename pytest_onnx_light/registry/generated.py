"""Generated cases, by count or by name."""

import re
from collections.abc import Iterable

from ..core.arithmetic import ieee_arithmetic
from ..core.case import TestCase
from ..core.errors import ConfigurationError

TAG = "generated"
PREFIX = "test_gen_"
_NAME = re.compile(rf"\b{PREFIX}(0|[1-9][0-9]*)_(0|[1-9][0-9]*)\b")


@ieee_arithmetic()
def _case(seed: int, index: int) -> TestCase:
    from ..cases.generator import generated_case  # slow to import, and most runs have none

    return generated_case(seed, index)


def generate_cases(count: int, seed: int = 0) -> list[TestCase]:
    """Random graphs, each built when it is first used. A larger count only adds to the list."""
    for what, number in (("count", count), ("seed", seed)):
        if type(number) is not int or number < 0:
            raise ConfigurationError(
                f"the {what} of generated cases is a whole number from 0, not {number!r}"
            )
    return [_case(seed, index) for index in range(count)]


def generated_named_in(texts: Iterable[str]) -> list[TestCase]:
    """Those whose whole name is in one of the texts, such as an id or an expression for -k."""
    numbers = dict.fromkeys(found for text in texts for found in _NAME.findall(text))
    return [_case(int(seed), int(index)) for seed, index in numbers]


def generated_by_options(count: int | None, seed: int | None) -> list[TestCase]:
    if count is None and seed is not None:
        raise ConfigurationError("a seed is for generated cases: say how many to generate")
    return generate_cases(count or 0, seed or 0)
