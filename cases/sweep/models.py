"""Cases of several nodes, declared as text for onnx.parser."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import onnx
from onnx import TensorProto, parser

from pytest_onnx_light.core.case import Content, TestCase, TestMode
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import FLOAT32, INT64, type_of
from pytest_onnx_light.core.rounding import narrow
from pytest_onnx_light.core.schemas import OLDEST_OPSET, TENSOR, versions
from pytest_onnx_light.core.tensors import array_to_tensor

from ..evaluator import Evaluator, declared, expecting
from .modelling import declare, stamp
from .operands import Context, Operand
from .records import SOURCES

LOCAL = "local"  # the domain of a model's own functions
# The text spells these operators as they have been since that opset.
SPELLINGS = {"Slice": 10, "Clip": 11, "Pad": 11, "Gemm": 11} | dict.fromkeys(
    ("Softmax", "LogSoftmax", "ReduceSum", "Split", "Squeeze", "Unsqueeze"), 13
)
_CALL = re.compile(r"= (?:([a-z.]+)\.)?([A-Z]\w*)")
# The second branch steps over the lists in attributes and shapes.
_LITERAL = re.compile(r"([(,] ?)(\[[^\]]*\]|-?\d[\d.e-]*)|\[[^\]]*\]")
_TYPE_NAME = re.compile(r"(?<=to=)[A-Z]\w+")


def _parse(name: str, text: str) -> onnx.GraphProto:
    literals: dict[str, str] = {}

    def hoist(match: re.Match[str]) -> str:
        if not match[2]:
            return match[0]
        return match[1] + literals.setdefault(match[2], f"literal_{len(literals)}")

    text = _TYPE_NAME.sub(lambda match: str(TensorProto.DataType.Value(match[0])), text)
    graph = parser.parse_graph(f"{name} () => () {{{_LITERAL.sub(hoist, text).replace(';', ' ')}}}")
    for literal, key in literals.items():
        value = np.array(ast.literal_eval(literal))
        type_ = FLOAT32 if value.dtype.kind == "f" else INT64
        graph.initializer.append(array_to_tensor(narrow(value, type_), key))
    return graph


@dataclass(frozen=True)
class Declaration:
    """All that is known of a case before it is built; `model` explains the fields."""

    name: str
    text: str
    outputs: Sequence[str]
    unused: Sequence[str]
    opset: int
    functions: Sequence[str]
    tags: frozenset[str]
    mode: TestMode
    operands: Mapping[str, Operand]

    def build(self, opsets: Mapping[str, int], operands: Mapping[str, Operand]) -> Content:
        context = Context(Draws(self.name), opsets[""], opsets[""], {}, [])
        values = {key: item.make(item.type or FLOAT32, context) for key, item in operands.items()}
        graph = _parse(self.name, self.text)
        inputs = {key: value for key, value in values.items() if not operands[key].constant}
        for key, value in values.items():
            if operands[key].constant:
                graph.initializer.append(array_to_tensor(value, key))
        imports = ", ".join(f'"{domain}": {version}' for domain, version in opsets.items())
        header = f'<domain: "{LOCAL}", opset_import: [{imports}]>'
        functions = [parser.parse_function(header + f.replace(";", " ")) for f in self.functions]

        proto = stamp(graph, opsets, functions)
        for key, array in inputs.items():
            proto.graph.input.add(name=key, type=declare(TENSOR, type_of(array), array))
        proto.graph.output.extend(onnx.ValueInfoProto(name=key) for key in self.outputs)
        manner = {"conventions": "convention" in self.tags, "stepwise": "ieee" in self.tags}
        outputs = Evaluator.of(proto, **manner).run(proto.graph, list(inputs.values()))
        for info, output in zip(proto.graph.output, outputs, strict=True):
            info.type.CopyFrom(declared(output))
        return expecting(proto, [list(inputs.values())], [outputs]).content

    def cases(self, thorough: bool) -> list[TestCase]:
        calls = dict.fromkeys(_CALL.findall(" ".join([self.text, *self.functions])))
        opsets = {"": self.opset}
        for domain, op_type in calls:
            first = 1 if domain == LOCAL else min(versions(domain, op_type))
            opsets[domain] = max(opsets.get(domain, 1), first, SPELLINGS.get(op_type, 1))
        words = {*re.findall(r"\w+", self.text), *self.outputs, *self.unused}
        operands = {key: operand for key, operand in self.operands.items() if key in words}
        dtypes = dict.fromkeys((operand.type or FLOAT32).name for operand in operands.values())
        case = TestCase(
            self.name,
            partial(self.build, opsets, operands),
            "model",
            self.tags,
            self.mode,
            opset=opsets[""],
            dtypes=tuple(dtypes) or (FLOAT32.name,),
            operators=tuple(op_type for domain, op_type in calls if domain != LOCAL),
        )
        return [case]


def model(
    label: str,
    text: str,
    *,
    outputs: str = "y",
    unused: str = "",
    opset: int = OLDEST_OPSET,
    functions: Sequence[str] = (),
    tags: Sequence[str] = (),
    mode: TestMode = TestMode.NODE,
    **operands: Operand,
) -> None:
    """Register test_cc_model_<label>, or as a benchmark test_cc_<label>_benchmark.

    In `text`, semicolons may part the nodes, `to=` takes a type's name, and a number or a list in
    the place of an input becomes an initializer, of float32 or int64. The evaluator gives the
    expected values. With the tag ieee, it holds arithmetic and Cast to their rounding at each node.

    outputs:   their names, with spaces between
    unused:    likewise, the operands that nothing reads
    opset:     the least that an attribute or a type needs; what the operators need is looked up
    functions: the text of each, called as local.Name
    operands:  float32 unless they have a type; those that are named nowhere are dropped
    """
    name = f"test_cc_model_{label}" if mode is TestMode.NODE else f"test_cc_{label}_benchmark"
    options = outputs.split(), unused.split(), opset, functions, frozenset(["models", *tags]), mode
    declaration = Declaration(name, text, *options, operands)
    SOURCES.append(partial(Declaration.cases, declaration))
