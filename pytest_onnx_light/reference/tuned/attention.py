"""Softmax(Q K * scale + mask) V, where an exporter has spelled it out."""

from dataclasses import dataclass, field

from ...core.element_types import BY_DTYPE
from ..program import OMITTED
from .draft import Draft, Dtype, Node
from .ending import is_moderate
from .formulas import FLOATS


@dataclass
class _Search:
    """Goes from the second product up to the first, through values that nothing else reads."""

    draft: Draft
    scale: float = 1.0
    dtypes: set[Dtype] = field(default_factory=set)  # of the constants on the way

    def private(self, slot: int, *ops: str, readers: int = 1) -> Node | None:
        return self.draft.maker(slot, *ops) if self.draft.reader_count(slot) == readers else None

    def number(self, slot: int) -> float | None:
        value = self.draft.scalar(slot)
        if value is None or value.dtype not in FLOATS:
            return None
        self.dtypes.add(value.dtype)
        return float(value)

    def unscaled(self, slot: int) -> int:
        while node := self.private(slot, "Mul", "Div"):
            first = node.op == "Mul" and node.inputs[0] in self.draft.constants
            factor = self.number(node.inputs[not first])
            if factor is None or not is_moderate(factor, 16):
                break
            self.scale *= factor if node.op == "Mul" else 1 / factor
            slot = node.inputs[first]
        return slot

    def operand(self, slot: int) -> tuple[int, list[int] | None]:
        """A value, and the Transpose of it that is in the slot."""
        node = self.private(slot, "Transpose")
        perm = _permutation(node) if node and node not in self.draft.deferred else None
        return (node.inputs[0], perm) if node and perm else (slot, None)

    def without_nan(self, slot: int) -> int | None:
        """The x of Where(IsNaN(x), 0, x)."""
        where = self.private(slot, "Where")
        test = self.private(where.inputs[0], "IsNaN") if where else None
        if where and test and test.inputs[0] == where.inputs[2]:
            return test.inputs[0] if self.number(where.inputs[1]) == 0 else None
        return None

    def softmax(self, slot: int, readers: int) -> tuple[int, int, int] | None:
        """The scores, their readers and the axis. Converters from opset 12 flatten them first."""
        if node := self.private(slot, "Softmax", readers=readers):
            return node.inputs[0], 1, node.get("axis")
        if not (reshape := self.private(slot, "Reshape", readers=readers)):
            return None
        node, shape = (
            self.private(reshape.inputs[0], "Softmax"),
            self.private(reshape.input(1), "Shape"),
        )
        flatten = self.private(node.inputs[0], "Flatten") if node else None
        if not (node and shape and flatten) or node.get("axis") not in (1, -1):
            return None
        if shape.inputs != flatten.inputs or shape.get("start") or "end" in shape.attributes:
            return None
        return flatten.inputs[0], 2, flatten.get("axis")

    def scores(self, slot: int, readers: int) -> tuple[Node, int] | None:
        """The first product, and the mask."""
        add = self.private(slot, "Add", readers=readers)
        if not add and readers > 1:
            return None
        for scaled, mask in (add.inputs, add.inputs[::-1]) if add else [(slot, OMITTED)]:
            self.scale = 1.0
            if product := self.private(self.unscaled(scaled), "MatMul"):
                return product, mask
        return None


def _permutation(transpose: Node) -> list[int] | None:
    perm = transpose.get("perm")
    return perm if perm and sorted(perm) == list(range(len(perm))) else None


def _fuse(draft: Draft, mixing: Node) -> None:
    search = _Search(draft)
    cleared = search.without_nan(mixing.inputs[0])
    softmax = search.softmax(mixing.inputs[0], 1) if cleared is None else search.softmax(cleared, 2)
    if not softmax or not (found := search.scores(*softmax[:2])):
        return
    scoring, mask = found
    q, q_perm = search.operand(search.unscaled(scoring.inputs[0]))
    k, k_perm = search.operand(search.unscaled(scoring.inputs[1]))
    v, v_perm = search.operand(mixing.inputs[1])
    if len(search.dtypes) > 1 or not is_moderate(search.scale, 16):
        return
    last, y_perm = mixing, None
    after = draft.sole_reader(mixing.output, "Transpose")
    if after and (perm := _permutation(after)) and perm[-1] == len(perm) - 1:
        last, y_perm = after, perm
    fused = draft.add(
        last,
        "fused.Attention",
        [q, k, v] if mask == OMITTED else [q, k, v, mask],
        q_perm=q_perm,
        k_perm=k_perm,
        v_perm=v_perm,
        y_perm=y_perm,
        scale=search.scale,
        axis=softmax[2],
        clears_nan=int(cleared is not None),
        y_type=next((BY_DTYPE[dtype].code for dtype in search.dtypes), None),
    )
    draft.replace(last, fused)


def fuse_attention(draft: Draft) -> None:
    for node in draft.nodes("MatMul") if any(draft.nodes("Softmax")) else ():
        if node.output != OMITTED:
            _fuse(draft, node)
