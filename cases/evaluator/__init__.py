"""The oracles, chained over any model: each value with a bound, and a mask of what is judged."""

from .calls import NoOracle, Unjudgeable, declared, describe_node
from .contents import Evaluated, content_for, criterion_for, expecting, is_loose, power_of
from .estimates import Estimate, Known, as_shown, known, plain
from .graphs import Constants, Evaluator, Initializers, needed_nodes
from .piecewise import cuts, in_pieces

__all__ = [
    "Constants",
    "Estimate",
    "Evaluated",
    "Evaluator",
    "Initializers",
    "Known",
    "NoOracle",
    "Unjudgeable",
    "as_shown",
    "content_for",
    "criterion_for",
    "cuts",
    "declared",
    "describe_node",
    "expecting",
    "in_pieces",
    "is_loose",
    "known",
    "needed_nodes",
    "plain",
    "power_of",
]
