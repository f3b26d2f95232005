"""The mistakes of a half-written exporter. Each takes a model and its feeds, and alters them."""

import random
import re
import warnings
from contextlib import suppress

import bad_values
import numpy as np
import onnx
from bad_values import HUGE, INTEGERS, LENGTHS, bad_array, bad_value, resized
from onnx import AttributeProto
from specimens import Specimen

from pytest_onnx_light.core.graphs import all_nodes, opsets_of, subgraphs
from pytest_onnx_light.core.schemas import find_schema, operators, versions
from pytest_onnx_light.core.tensors import array_to_tensor, tensor_to_array

FIELDS = {  # of an attribute, by its type
    AttributeProto.INT: ("i", np.int64),
    AttributeProto.FLOAT: ("f", np.float32),
    AttributeProto.INTS: ("ints", np.int64),
    AttributeProto.FLOATS: ("floats", np.float32),
}


def _nodes(model):
    return [*all_nodes(model.graph), *(n for f in model.functions for n in all_nodes(f))]


def _graphs(model):
    return [model.graph, *(graph for node in _nodes(model) for graph in subgraphs(node))]


def _tensors(model):
    attributes = [a for node in _nodes(model) for a in node.attribute]
    sparse = [a.sparse_tensor for a in attributes if a.HasField("sparse_tensor")]
    return [
        *(tensor for graph in _graphs(model) for tensor in graph.initializer),
        *(a.t for a in attributes if a.HasField("t")),
        *(
            part
            for s in (*sparse, *model.graph.sparse_initializer)
            for part in (s.values, s.indices)
        ),
    ]


def _names(model):
    outputs = (name for node in _nodes(model) for name in node.output)
    return ["", "unknown", *outputs, *(i.name for graph in _graphs(model) for i in graph.input)]


def _schema(model, node):
    return find_schema(node.domain, node.op_type, opsets_of(model).get(node.domain, 0))


def _each_array(feeds, change):
    for name, value in feeds.items():
        if isinstance(value, np.ndarray):
            feeds[name] = change(value)
        elif isinstance(value, list):
            feeds[name] = [change(v) if isinstance(v, np.ndarray) else v for v in value]


def _any_array(rng, feeds):
    return rng.choice([value for value in feeds.values() if isinstance(value, np.ndarray)])


def a_feed(rng, model, feeds):
    name = rng.choice(list(feeds))
    feeds[name] = bad_value(rng, feeds[name])


def a_length_everywhere(rng, model, feeds):
    """Shapes that change together pass the checks that one alone would fail."""
    shape = _any_array(rng, feeds).shape
    new = {rng.choice(shape): rng.choice(LENGTHS)}
    if rng.random() < 0.3:
        new = {rng.choice(shape): rng.choice(HUGE[3:8]), rng.choice(shape): 0}
    _each_array(feeds, lambda a: resized(a, [new.get(dim, dim) for dim in a.shape]))


def a_type_everywhere(rng, model, feeds):
    old, new = _any_array(rng, feeds).dtype, bad_values.any_type(rng)
    _each_array(feeds, lambda a: bad_values.cast(a, new) if a.dtype == old else a)


def a_feed_made_constant(rng, model, feeds):
    name = rng.choice([name for name, value in feeds.items() if isinstance(value, np.ndarray)])
    model.graph.initializer.append(array_to_tensor(feeds.pop(name), name))


def _alter_tensor(rng, tensor):
    tensor.CopyFrom(array_to_tensor(bad_array(rng, tensor_to_array(tensor)), tensor.name))


def a_constant(rng, model, feeds):
    _alter_tensor(rng, rng.choice(_tensors(model)))


def a_constants_header(rng, model, feeds):
    tensor = rng.choice(_tensors(model))
    match rng.randrange(5):
        case 0:
            tensor.data_type = rng.randint(-1, 30)
        case 1:
            tensor.dims[rng.randint(0, len(tensor.dims)) :] = [rng.choice(INTEGERS)]
        case 2:
            tensor.raw_data = tensor.raw_data[:-1]
        case 3:
            tensor.ClearField("raw_data")
            field = rng.choice(("int32_data", "int64_data", "float_data", "uint64_data"))
            getattr(tensor, field).extend([rng.choice((1, 300))] * rng.choice(LENGTHS))
        case 4:
            tensor.raw_data = rng.randbytes(len(tensor.raw_data))


def _text(rng, old, description):
    """The specification's words on an attribute hold the values that it may take."""
    if description and rng.random() < 0.7:
        quoted = re.findall(r"""[`'"](\w+)[`'",.]|\b([A-Z][A-Z_]{2,})\b""", description)
        return "".join(rng.choice(quoted or re.findall(r"\w+", description))).encode()
    text = np.array(old.decode(errors="replace"), object)
    return bad_values.with_extremes(rng, text).item().encode() if rng.random() < 0.9 else b"\xff"


def _alter_attribute(rng, attribute, description):
    if attribute.type in FIELDS:
        field, dtype = FIELDS[attribute.type]
        old = np.array(getattr(attribute, field), dtype)
        if not old.ndim:
            setattr(attribute, field, bad_values.with_extremes(rng, old).item())
            return
        keep_length = old.size and rng.random() < 0.75
        way = bad_values.with_extremes if keep_length else bad_values.with_another_length
        getattr(attribute, field)[:] = way(rng, old).tolist()
    elif attribute.type == AttributeProto.STRING:
        attribute.s = _text(rng, attribute.s, description)
    elif attribute.type == AttributeProto.STRINGS:
        at = rng.randint(0, len(attribute.strings))
        new = _text(rng, b"".join(attribute.strings[at : at + 1]), description)
        attribute.strings[at : at + 1] = [new] * rng.choice((0, 1, 1, 1, 2))
    elif attribute.type == AttributeProto.TENSOR:
        if not attribute.HasField("t"):
            attribute.t.CopyFrom(array_to_tensor(np.ones(2, np.float32)))
        _alter_tensor(rng, attribute.t)
    elif attribute.type == AttributeProto.SPARSE_TENSOR:
        attribute.sparse_tensor.dims[rng.randrange(2) :] = [rng.choice(INTEGERS)]


def an_attribute(rng, model, feeds):
    node = rng.choice(_nodes(model))
    known = schema.native.attributes if (schema := _schema(model, node)) else {}
    given = {attribute.name: attribute for attribute in node.attribute}
    name = rng.choice([*sorted(known), *given])
    if name not in given:
        given[name] = node.attribute.add(name=name, type=int(known[name].type))
    _alter_attribute(rng, given[name], known[name].description if name in known else "")


def an_attributes_presence(rng, model, feeds):
    attributes = rng.choice(_nodes(model)).attribute
    at = rng.choice(range(len(attributes)))
    match rng.randrange(8):
        case 0:
            attributes[at].type = rng.randrange(15)
        case 1:
            attributes.append(attributes[at])
        case 2:
            attributes[at].ref_attr_name = attributes[at].name
        case _:
            del attributes[at]


def a_nodes_inputs(rng, model, feeds):
    inputs, name = rng.choice(_nodes(model)).input, rng.choice(_names(model))
    at = rng.randint(0, len(inputs))
    inputs[at : at + 1] = rng.choice(([], [""], [name], [name], [name, *inputs[at : at + 1]]))


def one_more_feed(rng, model, feeds):
    name = f"extra{len(model.graph.input)}"
    like = rng.choice((_any_array(rng, feeds), np.array([1]), np.array(1, np.float32)))
    feeds[name] = rng.choice((like, bad_array(rng, like)))
    model.graph.input.add(name=name)
    inputs = rng.choice(_nodes(model)).input
    inputs.extend([""] * rng.choice((0, 0, 1)) + [name])


def a_nodes_outputs(rng, model, feeds):
    node = rng.choice(model.graph.node)
    if rng.random() < 0.5:
        node.output.append(model.graph.output.add(name=f"more{len(model.graph.output)}").name)
        return
    at = rng.choice(range(len(node.output)))
    kept = [info for info in model.graph.output if info.name != node.output[at]]
    node.output[at : at + 1] = rng.choice(([], [""]))
    model.graph.ClearField("output")
    model.graph.output.extend(kept)


def a_graphs_members(rng, model, feeds):
    graph = rng.choice(_graphs(model)[1:] + list(model.functions) or [model.graph])
    members = rng.choice((graph.input, graph.output, graph.output, graph.node))
    at = rng.choice(range(len(members)))
    match rng.randrange(4):
        case 0:
            del members[at]
        case 1:
            members.append(members[at])
        case 2:
            members.reverse()
        case 3 if isinstance(members[at], str):
            members[at] = rng.choice(_names(model))
        case 3:
            members[at].name = rng.choice(_names(model))


def a_declared_type(rng, model, feeds):
    graph = rng.choice(_graphs(model))
    type_ = rng.choice([*graph.input, *graph.output]).type
    dims = [rng.choice((None, *INTEGERS)) for _ in range(rng.choice((0, 1, 2, 32, 33)))]
    tensor = onnx.helper.make_tensor_type_proto(rng.randint(-1, 30), rng.choice((None, dims)))
    sequence = onnx.helper.make_sequence_type_proto(tensor)
    containers = sequence, *map(onnx.helper.make_optional_type_proto, (tensor, sequence))
    type_.CopyFrom(rng.choice((tensor, tensor, tensor, onnx.TypeProto(), *containers)))


def the_opset(rng, model, feeds):
    node = rng.choice(_nodes(model))
    opset = rng.choice([opset for opset in model.opset_import if opset.domain == node.domain])
    opset.version = rng.choice([*versions(node.domain, node.op_type) * 8, 0, -1, 1 << 62])


def an_operator(rng, model, feeds):
    node = rng.choice(_nodes(model))
    node.op_type = rng.choice([name for domain, name in operators() if domain == node.domain])


WEIGHTS = {
    a_feed: 24,
    a_length_everywhere: 8,
    a_type_everywhere: 3,
    a_feed_made_constant: 3,
    a_constant: 8,
    a_constants_header: 3,
    an_attribute: 24,
    an_attributes_presence: 3,
    a_nodes_inputs: 3,
    one_more_feed: 2,
    a_nodes_outputs: 2,
    a_graphs_members: 2,
    a_declared_type: 1,
    the_opset: 2,
    an_operator: 1,
}


def damaged(rng, data):
    at = rng.randrange(len(data) + 1)
    flipped = bytes(byte ^ 1 << rng.randrange(8) for byte in data[at : at + 1])
    middle = rng.choice((flipped, flipped, flipped, rng.randbytes(1), b"\xff", b""))
    return data[:at] + (middle + data[at + 1 :] if rng.random() < 0.95 else b"")


def perturbed(specimen, seed):
    """The specimen with one to three mistakes; the same ones for the same seed."""
    rng, model, feeds = random.Random(seed), specimen.parsed(), dict(specimen.feeds)
    if model is None or rng.random() < 0.06:
        return Specimen(damaged(rng, specimen.model), feeds)
    wanted = rng.choice((1, 1, 1, 2, 2, 3))
    for perturb in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=20):
        # It may find nothing to choose from, or a part that an earlier one broke.
        with (
            suppress(IndexError, TypeError, ValueError, AttributeError),
            warnings.catch_warnings(action="ignore"),
        ):
            perturb(rng, model, feeds)
            wanted -= 1
        if not wanted:
            break
    return Specimen(model.SerializeToString(), feeds)
