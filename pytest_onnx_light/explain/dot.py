"""A model as Graphviz source."""

import itertools
import re
from collections import ChainMap
from collections.abc import Iterator

import onnx

from ..core.loading import ModelSource, load_model
from ..core.pretty import pretty_attribute, pretty_type, printable
from .cutting import with_inferred_types

LONGEST_LINE = 80
_STYLES = {
    "input": 'shape=ellipse fillcolor="#c9ecd2"',
    "output": 'shape=ellipse fillcolor="#f8d3a8" peripheries=2',
    "constant": 'shape=note fillcolor="#e6e9ec"',
    "intermediate": 'shape=ellipse fillcolor="white" color="#8c959f"',
    "undefined": 'shape=ellipse fillcolor="#f8b9b4"',
    "node": 'shape=box style="filled,rounded" fillcolor="#cfe4fa"',
}


def _label(*lines: str) -> str:
    """Graphviz reads escapes and entities even inside quotes."""
    texts = [printable(line) for line in dict.fromkeys(lines) if line]
    texts = [
        text if len(text) <= LONGEST_LINE else f"{text[: LONGEST_LINE - 3]}..." for text in texts
    ]
    escaped = (t.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for t in texts)
    return '"' + "\\n".join(escaped) + '"'


class _Drawing:
    """Vertices are numbered, so a model's names appear only in labels."""

    def __init__(self, shapes: bool) -> None:
        self._shapes = shapes
        self._numbers = itertools.count()
        self.vertices: list[str] = []
        self.edges: list[str] = []

    def vertex(self, role: str, *lines: str) -> str:
        name = f"v{next(self._numbers)}"
        self.vertices.append(f'{name} [label={_label(*lines)} class="{role}" {_STYLES[role]}];')
        return name

    def graph(self, graph: onnx.GraphProto, outer: ChainMap[str, str]) -> list[str]:
        """Returns the vertices of its outputs."""
        seen = outer.new_child()
        types = {i.name: i.type for i in (*graph.value_info, *graph.input, *graph.output)}
        constants = [(t.name, t.data_type, t.dims) for t in graph.initializer]
        constants += [(s.values.name, s.values.data_type, s.dims) for s in graph.sparse_initializer]
        types |= {name: onnx.helper.make_tensor_type_proto(*rest) for name, *rest in constants}  # type: ignore[arg-type]
        outputs = {info.name for info in graph.output}

        def value(role: str, name: str) -> str:
            shown = pretty_type(types[name]) if self._shapes and name in types else ""
            shown = re.sub(r"\bunk__\d+", "?", shown)  # shape inference's name for the unknown
            seen[name] = self.vertex(role, name, shown)
            return seen[name]

        for name, _, _ in constants:
            value("constant", name)
        for info in graph.input:
            if info.name not in seen.maps[0]:
                value("input", info.name)
        given = set(seen.maps[0])
        for name in (name for node in graph.node for name in node.output if name):
            value("output" if name in outputs else "intermediate", name)
        for node in graph.node:
            plain = [a for a in node.attribute if not a.HasField("g")]
            box = self.vertex(
                "node", node.op_type, node.name, *(pretty_attribute(node, a) for a in plain[:8])
            )
            self.edges += [
                f"{seen.get(n) or value('undefined', n)} -> {box};" for n in node.input if n
            ]
            self.edges += [f"{box} -> {seen[name]};" for name in node.output if name]
            for attribute in (a for a in node.attribute if a.HasField("g")):
                self.vertices.append(
                    f"subgraph cluster_{next(self._numbers)} {{ label={_label(attribute.name)};"
                )
                self.edges += [
                    f"{end} -> {box} [style=dashed];" for end in self.graph(attribute.g, seen)
                ]
                self.vertices.append("}")
        for name in (info.name for info in graph.output):
            if name in given or name not in seen.maps[0]:  # passed straight through
                source = seen.get(name) or value("undefined", name)
                self.edges.append(f"{source} -> {value('output', name)};")
        return [seen[info.name] for info in graph.output]

    def lines(self, title: str) -> Iterator[str]:
        yield f"digraph {_label(title or 'model')} {{"
        yield '  graph [ranksep=0.3 fontname="Helvetica" fontsize=10 style=dashed];'
        yield '  node [style=filled fontname="Helvetica" fontsize=10 height=0.3];'
        yield from (f"  {line}" for line in (*self.vertices, *self.edges))
        yield "}"


def to_dot(model: ModelSource, shapes: bool = False) -> str:
    """With `shapes`, each value shows its type and shape, as declared or inferred."""
    proto = load_model(model)
    proto = with_inferred_types(proto) if shapes else proto
    drawing = _Drawing(shapes)
    drawing.graph(proto.graph, ChainMap())
    return "\n".join(drawing.lines(proto.graph.name)) + "\n"
