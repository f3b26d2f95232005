"""Elementwise operators and casts."""

from collections.abc import Iterator
from itertools import cycle, product

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType

from ..sweep import HALVES, SHAPES, Data, Scenario, Special, Values, fixed
from ..sweep.covering import pairs, singles
from ..sweep.enlarging import Enlarger, big
from .sizes import IMAGES, ODD, ODD_IMAGES, PAST_2_POW_18, PAST_2_POW_20

UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Clip Cos Cosh Elu Erf Exp Expm1
    Floor Gelu HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Log1p Mish Neg Not Reciprocal Relu
    Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu"""
BINARY = "Add Sub Mul Div Mod Pow Max Min Sum Mean Equal Less LessOrEqual Greater GreaterOrEqual"
ON_BITS = "And Or Xor BitwiseAnd BitwiseOr BitwiseXor BitShift"

# The other scenarios are about attributes or values.
ABOUT_SHAPES = (
    "broadcast",
    "odd_tail",
    "special_values_among",
    "slope",
    "by_constant_1_of",
    *SHAPES,
)
BROADCASTS = {
    "same_shape": (ODD, ODD),
    "scalar": (ODD, ()),
    "scalar_first": ((), ODD),
    "row": (ODD, ODD[1:]),
    "column": (ODD, (ODD[0], 1)),
    "channels": (IMAGES, (32, 1, 1)),
    "row_first": ((768,), (96, 768)),
    "short_rows": ((23_333, 3), (3,)),
    "odd_channels_first": ((1, 35, 1, 1), ODD_IMAGES),
    "outer": ((ODD[0], 1), (1, ODD[1])),
    "middle": ((17, 67, 65), (17, 1, 65)),
}
COMMON_BROADCASTS = ("same_shape", "scalar", "scalar_first", "row", "column", "channels")


def about_values(like: Enlarger) -> list[str]:
    names = (s.name for s in like.record.scenarios if not s.name.startswith(ABOUT_SHAPES))
    return list(filter(None, dict.fromkeys(names)))


def hardest(like: Enlarger, type_: ElementType) -> str:
    """Integers go wrong at their extremes."""
    return "extremes" if type_.is_integer and "extremes" in about_values(like) else ""


@big(UNARY)
def each_type_and_scenario(like: Enlarger) -> Iterator[Scenario]:
    yield like("", "aligned", PAST_2_POW_18)
    for type_ in like.types:
        if type_ is not t.BFLOAT16:
            yield like(hardest(like, type_), "odd", ODD, types=[type_])
    for source in about_values(like):
        yield like(source, "", ODD)


@big("Relu Sigmoid Tanh Exp Sqrt Gelu Clip LeakyRelu HardSwish")
def activations(like: Enlarger) -> Iterator[Scenario]:
    yield like("", "million", PAST_2_POW_20)
    for type_ in HALVES:
        yield like("", "images", IMAGES, types=[type_])
    yield like("special_values", "images", ODD_IMAGES, types=[t.FLOAT16])


def broadcast(like: Enlarger, label: str, type_: ElementType, source: str = "") -> Scenario:
    """A lone number is one that lets the other operand show."""
    if "scalar" in label and type_ is t.BOOL:
        return like(f"broadcast_{label}", "", *BROADCASTS[label])
    lone = Values(3 if type_.is_integer else 1.5, constant=label == "scalar")
    operands = (shape or lone for shape in BROADCASTS[label])
    return of_two(like(source, label, *operands, types=[type_]))


def of_two(scenario: Scenario) -> Scenario:
    """Max and its like are usually given three inputs."""
    scenario.inputs = scenario.inputs[:2]
    return scenario


@big(BINARY)
def each_broadcast(like: Enlarger) -> Iterator[Scenario]:
    usual, *others = like.types
    yield of_two(like("", "aligned", PAST_2_POW_18, PAST_2_POW_18))
    if like.record.name != "Mod":  # its floats need fmod
        yield from (broadcast(like, label, usual) for label in BROADCASTS)
    design = pairs if like.record.name in ("Add", "Sub", "Mul", "Div") else singles
    for type_, label in design(others, COMMON_BROADCASTS):
        if like.record.name != "Mod" or type_.is_integer:
            yield broadcast(like, label, type_)
        else:
            yield broadcast(like, label, type_, "fmod")


@big(ON_BITS)
def each_broadcast_once(like: Enlarger) -> Iterator[Scenario]:
    for type_, label in singles(like.types, COMMON_BROADCASTS):
        yield broadcast(like, label, type_)


@big(f"{BINARY} {ON_BITS}")
def each_scenario(like: Enlarger) -> Iterator[Scenario]:
    for source in about_values(like):
        inputs = like.scenario(source).inputs
        yield like(source, "", *[ODD] * len(inputs))
    for type_ in (t.INT32, t.INT64, t.UINT8):
        if type_ in like.types and hardest(like, type_):
            yield like("extremes", "odd", ODD, ODD, types=[type_])


@big("""Relu Sigmoid Tanh Exp Log Sqrt Erf Gelu Clip LeakyRelu Elu HardSigmoid HardSwish Softplus
    Round Add Sub Mul Div Pow Max Min""")
def each_scenario_in_whole_vectors(like: Enlarger) -> Iterator[Scenario]:
    for source in about_values(like):
        yield like(source, "aligned", *[IMAGES] * len(like.scenario(source).inputs))


@big("Div Mod")
def by_powers_of_two(like: Enlarger) -> Iterator[Scenario]:
    """A shift or a mask rounds a negative integer down."""
    for divisor, type_ in singles((8, 2, -4), (t.INT32, t.INT64, t.INT8)):
        name = f"by_constant_{divisor}".replace("-", "minus_")
        yield Scenario(name, Data(*ODD, low=-100, high=100), fixed(divisor), types=[type_])


@big("Add Sub Mul Div Max Min Equal Less Greater")
def special_values_broadcast(like: Enlarger) -> Iterator[Scenario]:
    for label, type_ in singles(("scalar", "row", "column"), (t.FLOAT32, t.FLOAT16)):
        a, b = BROADCASTS[label]
        yield like("special_values", label, a, Special(*b) if b else fixed(-1), types=[type_])


@big("Add Sub Mul Div")
def millions(like: Enlarger) -> Iterator[Scenario]:
    yield like("", "million", PAST_2_POW_20, PAST_2_POW_20)
    yield like("", "million_row", PAST_2_POW_20, PAST_2_POW_20[1:])


@big("Max Min Sum Mean")
def three_inputs(like: Enlarger) -> Iterator[Scenario]:
    yield like("", "three_inputs", ODD, ODD, ODD)
    yield like("", "three_ways", (ODD[1],), (ODD[0], 1), ODD)


@big("GeGLU SwiGLU")
def gates(like: Enlarger) -> Iterator[Scenario]:
    yield like("", "aligned", PAST_2_POW_18, PAST_2_POW_18)
    for type_ in (t.FLOAT32, t.FLOAT16):
        yield like("", "odd", ODD, ODD, types=[type_])


@big("PRelu")
def slopes(like: Enlarger) -> Iterator[Scenario]:
    labels = ("same_shape", "scalar", "row", "column", "channels", "short_rows")
    for label, type_ in pairs(labels, (t.FLOAT32, t.FLOAT16)):
        yield broadcast(like, label, type_)
    yield like("", "odd_channels", ODD_IMAGES, Data(35, 1, 1, constant=True))
    yield like("special_values", "", ODD, ODD)
    yield like("extremes", "", ODD, ODD, types=[t.INT32])


@big("Where")
def conditions(like: Enlarger) -> Iterator[Scenario]:
    shapes = {"full": ODD, "scalar": (), "row": ODD[1:], "column": (ODD[0], 1)}
    types = cycle((t.FLOAT32, t.FLOAT16, t.FLOAT32, t.INT64, t.FLOAT32, t.UINT8))
    for condition, x, y in pairs(("full", "row", "column"), shapes, shapes):
        if "full" in (condition, x, y):
            operands = (shapes[side] for side in (condition, x, y))
            yield like("", f"{condition}_{x}_{y}", *operands, types={"X": [next(types)]})
    yield like("", "aligned", *[PAST_2_POW_18] * 3)
    yield like("special_values", "", ODD, ODD, ODD)


CAST_PARTNERS = (
    *(t.FLOAT16, t.BFLOAT16, t.FLOAT64, t.FLOAT8E4M3FN),
    *(t.INT64, t.INT32, t.INT8, t.UINT8, t.INT4, t.BOOL),
)
OTHER_CASTS = (
    *((t.INT64, t.INT32), (t.INT32, t.INT64), (t.INT32, t.INT8), (t.INT64, t.BOOL)),
    *((t.FLOAT16, t.INT32), (t.UINT8, t.FLOAT16), (t.FLOAT64, t.INT64), (t.INT64, t.FLOAT64)),
)


@big("Cast")
def casts(like: Enlarger) -> Iterator[Scenario]:
    """Every scenario of each pair of types."""
    with_float32 = *product([t.FLOAT32], CAST_PARTNERS), *product(CAST_PARTNERS, [t.FLOAT32])
    endings = [f"_{a.onnx_name}_to_{b.onnx_name}" for a, b in (*with_float32, *OTHER_CASTS)]
    for source in about_values(like):
        if f"_{source}".endswith(tuple(endings)):
            yield like(source, "", ODD)
    yield like("odd_tail_FLOAT_to_FLOAT16", "million", Data(*PAST_2_POW_20, nonzero=True))
    for kind, to in pairs(("ties", "special_values"), HALVES):
        yield like(f"{kind}_FLOAT_to_{to.onnx_name}", "aligned", IMAGES)
    yield like("fractions_FLOAT_to_INT32", "aligned", IMAGES)
    yield like("odd_tail_FLOAT16_to_FLOAT", "aligned", PAST_2_POW_18)
