"""Seeded bugs in the operators of ai.onnx.ml."""

import numpy as np
from onnx import numpy_helper
from seeding import bug
from slips import altered, amended, given, misread, through


@bug("TreeEnsembleRegressor", "rounding")
def treeensembleregressor_takes_leq_for_lt(node):
    return misread(
        node, nodes_modes=[m.replace(b"LEQ", b"LT") for m in node.attributes["nodes_modes"]]
    )


@bug("TreeEnsembleRegressor", "combination")
def treeensembleregressor_adds_base_values_only_to_sums(node):
    return misread(node, node.attributes["aggregate_function"] != b"SUM", base_values=None)


@bug("TreeEnsembleClassifier", "special")
def treeensembleclassifier_sends_nan_to_the_false_branch(node):
    return misread(node, nodes_missing_value_tracks_true=None)


@bug("TreeEnsemble", "precision")
def treeensemble_compares_doubles_as_floats(node):
    splits = numpy_helper.to_array(node.attributes["nodes_splits"])
    x = node.inputs[0]
    rounded = numpy_helper.from_array(splits.astype(np.float32).astype(splits.dtype))
    return misread(node, inputs={0: x.astype(np.float32).astype(x.dtype)}, nodes_splits=rounded)


@bug("LinearClassifier", "ignored")
def linearclassifier_answers_with_the_class_position(node):
    labels = node.attributes.get("classlabels_ints")
    return misread(node, classlabels_ints=labels and list(range(len(labels))))


@bug("LinearRegressor", "broadcast")
def linearregressor_reads_one_intercept(node):
    intercepts = node.attributes.get("intercepts")
    return misread(node, intercepts=intercepts and intercepts[:1] * len(intercepts))


@bug("SVMRegressor", "ignored")
def svmregressor_ignores_coef0(node):
    params = node.attributes.get("kernel_params")
    return misread(node, kernel_params=params and [params[0], 0.0, *params[2:]])


@bug("SVMClassifier", "default")
def svmclassifier_always_cubes(node):
    params = node.attributes.get("kernel_params")
    return misread(node, kernel_params=params and [*params[:2], 3.0])


@bug("LabelEncoder", "integers")
def labelencoder_narrows_keys_to_int32(node):
    return through(node, np.int64, np.int32)


@bug("LabelEncoder", "special")
def labelencoder_never_matches_nan(node):
    return altered(
        node,
        0,
        lambda x: np.where(np.isnan(x), np.finfo(x.dtype).max, x),
        node.inputs[0].dtype.kind == "f",
    )


@bug("Imputer", "ignored")
def imputer_always_replaces_nan(node):
    return misread(node, given(node, "imputed_value_floats"), replaced_value_float=float("nan"))


@bug("Binarizer", "rounding")
def binarizer_passes_the_threshold(node):
    return amended(node, lambda y: np.where(node.inputs[0] == node.attributes["threshold"], 1, y))


@bug("Normalizer", "degenerate")
def normalizer_divides_a_row_of_zeros(node):
    return amended(node, lambda y: np.where(node.inputs[0].any(-1, keepdims=True), y, np.nan))


@bug("Scaler", "broadcast")
def scaler_reads_one_offset(node):
    offset = node.attributes.get("offset")
    return misread(node, offset=offset and offset[:1] * len(offset))


@bug("OneHotEncoder", "ignored")
def onehotencoder_sorts_its_categories(node):
    categories = node.attributes.get("cats_int64s")
    return misread(node, cats_int64s=categories and sorted(categories))


@bug("ZipMap", "ignored")
def zipmap_sorts_its_labels_alone(node):
    labels = node.attributes.get("classlabels_strings")
    return misread(node, classlabels_strings=labels and sorted(labels))


@bug("CategoryMapper", "default")
def categorymapper_defaults_to_zero(node):
    return misread(node, not given(node, "default_int64"), default_int64=0)
