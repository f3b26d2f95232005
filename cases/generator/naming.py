"""A generated case by its seed and index. Nothing is built until it is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_onnx_light.core.arithmetic import ieee_arithmetic
from pytest_onnx_light.core.case import Content, TestCase
from pytest_onnx_light.core.element_types import FLOAT64

from ..sweep import DOUBLE
from .growing import grow
from .plan import Plan, plan_for


@dataclass
class _Recipe:
    """It keeps a few names from the graph, and never its data."""

    plan: Plan
    facts: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @ieee_arithmetic()
    def build(self) -> Content:
        content, self.facts["operators"], self.facts["dtypes"] = grow(self.plan)
        return content


@dataclass(frozen=True)
class _Fact(Sequence[str]):
    """The operators or the types, for which the case is built if it has not been yet."""

    recipe: _Recipe = field(repr=False)
    key: str

    def names(self) -> tuple[str, ...]:
        if not self.recipe.facts:
            self.recipe.build()
        return self.recipe.facts[self.key]

    def __getitem__(self, index: Any) -> Any:
        return self.names()[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return len(self.names())


def generated_case(seed: int, index: int) -> TestCase:
    plan = plan_for(f"test_gen_{seed}_{index}")
    recipe, tags = _Recipe(plan), {"generated"}
    if plan.dress.session or plan.dress.overridden:
        tags.add("session")
    if plan.type is FLOAT64:
        tags.update(DOUBLE)
    return TestCase(
        plan.name,
        recipe.build,
        "model",
        frozenset(tags),
        opset=plan.opset,
        dtypes=_Fact(recipe, "dtypes"),
        operators=_Fact(recipe, "operators"),
    )
