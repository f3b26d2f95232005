"""From the options of `onnxruntime?...` to its session's and its first provider's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .options import choice, count

_SWITCH = {"1": True, "true": True, "0": False, "false": False}
LEVELS = {
    "none": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "layout": "ORT_ENABLE_LAYOUT",
    "all": "ORT_ENABLE_ALL",
}
_COUNTS = {
    "threads": "intra_op_num_threads",
    "intra_op_num_threads": "intra_op_num_threads",
    "inter_op_num_threads": "inter_op_num_threads",
}
_SWITCHES = (
    "enable_cpu_mem_arena",
    "enable_mem_pattern",
    "enable_mem_reuse",
    "use_deterministic_compute",
)
# onnxruntime accepts any key as a configuration entry, so a typo could only be caught here.
_ENTRIES = (
    "mlas.disable_kleidiai",
    "mlas.enable_gemm_fastmath_arm64_bfloat16",
    "optimization.disable_specified_optimizers",
    "optimization.enable_cast_chain_elimination",
    "optimization.enable_gelu_approximation",
    "session.allow_released_opsets_only",
    "session.disable_aot_function_inlining",
    "session.disable_double_qdq_remover",
    "session.disable_prepacking",
    "session.disable_qdq_constant_folding",
    "session.disable_quant_qdq",
    "session.dynamic_block_base",
    "session.enable_quant_qdq_cleanup",
    "session.force_spinning_stop",
    "session.inter_op.allow_spinning",
    "session.intra_op.allow_spinning",
    "session.qdq_matmulnbits_accuracy_level",
    "session.qdqisint8allowed",
    "session.set_denormal_as_zero",
    "session.strict_shape_type_inference",
    "session.use_device_allocator_for_initializers",
    "session.x64quantprecision",
)
SESSION_OPTIONS = ("optimization", "execution_mode", *_COUNTS, *_SWITCHES, *_ENTRIES)


@dataclass
class OrtOptions:
    attributes: dict[str, Any] = field(default_factory=dict)  # of SessionOptions
    entries: dict[str, str] = field(default_factory=dict)
    provider: dict[str, str] = field(default_factory=dict)


def sort_options(ort: Any, options: Mapping[str, str]) -> OrtOptions:
    """Whatever is not the session's is taken to be the provider's."""
    known = ort.GraphOptimizationLevel
    levels = {word: getattr(known, name) for word, name in LEVELS.items() if hasattr(known, name)}
    found = OrtOptions()
    for key, value in options.items():
        if key == "optimization":
            found.attributes["graph_optimization_level"] = choice(key, value, levels)
        elif key == "execution_mode":
            modes = ort.ExecutionMode
            words = {"sequential": modes.ORT_SEQUENTIAL, "parallel": modes.ORT_PARALLEL}
            found.attributes[key] = choice(key, value, words)
        elif key in _COUNTS:
            found.attributes[_COUNTS[key]] = count(key, value)
        elif key in _SWITCHES:
            found.attributes[key] = choice(key, value, _SWITCH)
        else:
            (found.entries if key in _ENTRIES else found.provider)[key] = value
    return found
