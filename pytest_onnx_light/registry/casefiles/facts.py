"""What selection and reports need to know of a case that comes as a finished model."""

from typing import Any

import onnx

from ...core.graphs import all_nodes, canonical_domain, declared_element_type, opsets_of


def model_facts(model: onnx.ModelProto) -> dict[str, Any]:
    """Keyword arguments for TestCase."""
    graph = model.graph
    computing = [node for node in graph.node if node.op_type != "Constant"] or graph.node
    only = computing[0] if len(computing) == 1 else onnx.NodeProto()
    domain = canonical_domain(only.domain)
    types = (declared_element_type(info.type) for info in (*graph.input, *graph.output))
    return {
        "kind": "node" if only.op_type else "model",
        "op_type": only.op_type,
        "domain": domain,
        "opset": opsets_of(model).get(domain, 0),
        "dtypes": tuple(dict.fromkeys(type_.name for type_ in types if type_)),
        "operators": () if only.op_type else tuple(sorted({n.op_type for n in all_nodes(graph)})),
    }
