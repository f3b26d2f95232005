"""What a generated case's name settles before its graph is grown."""

from dataclasses import dataclass

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType

from ..drafting.dice import Dice
from ..drafting.finishing import Dress

OPSETS = {13: 3, 14: 1, 15: 1, 16: 1, 17: 3, 18: 3, 19: 2, 20: 2, 21: 6, 22: 1, 23: 2}
TYPES = {t.FLOAT32: 80, t.FLOAT16: 7, t.FLOAT64: 3, t.INT32: 5, t.INT64: 5}
# About how many elements an input has.
ELEMENTS = {100: 58, 2_000: 24, 20_000: 11, 100_000: 7}
STEPS = {1: 1, 2: 3, 3: 4, 4: 4, 6: 3, 9: 1}


@dataclass(frozen=True)
class Plan:
    name: str
    opset: int
    type: ElementType
    elements: int
    steps: int
    dress: Dress


def plan_for(name: str) -> Plan:
    dice = Dice(f"{name} plan")
    elements, runs = dice.weighted(ELEMENTS), dice.weighted({"one": 72, "session": 24, "over": 4})
    dress = Dress(
        value_info=dice.chance(0.5),
        symbolic=dice.chance(0.2),
        constant_nodes=dice.chance(0.15),
        session=runs == "session",
        overridden=runs == "over",
    )
    # A large graph, and above all one that runs several times, is short.
    steps = min(dice.weighted(STEPS), 9 if elements < 20_000 else 2 if runs == "one" else 1)
    return Plan(name, dice.weighted(OPSETS), dice.weighted(TYPES), elements, steps, dress)
