"""The oracles, chained over any model: each value with a bound, and a mask of what is judged."""

from .calls import NoOracle, Unjudgeable, declared, describe_node
from .contents import content_for, criterion_for, expecting, is_loose, power_of
from .estimates import Estimate, Known, known, plain
from .graphs import Constants, Evaluator, needed_nodes

__all__ = [
    "Constants",
    "Estimate",
    "Evaluator",
    "Known",
    "NoOracle",
    "Unjudgeable",
    "content_for",
    "criterion_for",
    "declared",
    "describe_node",
    "expecting",
    "is_loose",
    "known",
    "needed_nodes",
    "plain",
    "power_of",
]
