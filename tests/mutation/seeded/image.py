"""Seeded bugs in resampling and detection."""

import numpy as np
from seeding import bug
from slips import altered, amended, given, misread, through


@bug("Resize", "opset")
def resize_10_samples_at_half_pixels(node):
    if node.version != 10 or node.attributes["mode"] != b"linear":
        return node.run()
    return node.run([node.inputs[0], None, node.inputs[1]], opset=13)


@bug("Resize", "rounding")
def resize_breaks_default_ties_upwards(node):
    return misread(
        node,
        node.version > 10 and not given(node, "nearest_mode"),
        nearest_mode="round_prefer_ceil",
    )


@bug("Resize", "degenerate")
def resize_pytorch_half_pixel_forgets_length_one(node):
    mode = node.attributes.get("coordinate_transformation_mode")
    return misread(node, mode == b"pytorch_half_pixel", coordinate_transformation_mode="half_pixel")


@bug("Resize", "coincidence")
def resize_copies_when_the_shape_stays(node):
    x = node.inputs[0]
    return amended(node, lambda y: x if y.shape == x.shape else y)


@bug("Resize", "combination")
def resize_antialias_ignores_exclude_outside(node):
    return misread(node, node.attributes.get("antialias"), exclude_outside=None)


@bug("Resize", "combination")
def resize_nearest_extrapolates_with_zero(node):
    return misread(node, node.attributes["mode"] == b"nearest", extrapolation_value=None)


@bug("Resize", "integers")
def resize_nearest_moves_int32_as_float(node):
    return through(node, np.int32, np.float32)


@bug("Upsample", "rounding")
def upsample_truncates_its_scales(node):
    return altered(node, 1, np.floor)


@bug("GridSample", "combination")
def gridsample_cubic_reflects_as_border(node):
    applies = (
        b"cubic" in node.attributes["mode"] and node.attributes["padding_mode"] == b"reflection"
    )
    return misread(node, applies, padding_mode="border")


@bug("GridSample", "geometry")
def gridsample_reflects_only_once(node):
    return altered(
        node, 1, lambda grid: np.clip(grid, -3, 3), node.attributes["padding_mode"] == b"reflection"
    )


@bug("GridSample", "broadcast")
def gridsample_reads_the_first_grid_of_a_batch(node):
    return altered(node, 1, lambda grid: np.broadcast_to(grid[:1], grid.shape))


@bug("AffineGrid", "precision")
def affinegrid_double_in_float(node):
    return through(node, np.float64, np.float32)


@bug("RoiAlign", "opset")
def roialign_10_shifts_by_half_a_pixel(node):
    return misread(node, node.version == 10, opset=16)


@bug("RoiAlign", "ignored")
def roialign_ignores_batch_indices(node):
    return altered(node, 2, np.zeros_like)


@bug("RoiAlign", "default")
def roialign_samples_twice_instead_of_adaptively(node):
    return misread(node, not node.attributes["sampling_ratio"], sampling_ratio=2)


@bug("MaxRoiPool", "ignored")
def maxroipool_ignores_spatial_scale(node):
    return misread(node, spatial_scale=None)


@bug("NonMaxSuppression", "integers")
def nonmaxsuppression_narrows_its_limit_to_int32(node):
    return altered(node, 2, lambda limit: limit.astype(np.int32))


@bug("NonMaxSuppression", "default")
def nonmaxsuppression_defaults_to_a_score_threshold_of_zero(node):
    return misread(node, node.input(4) is None, {4: np.zeros(1, np.float32)})


@bug("CenterCropPad", "rounding")
def centercroppad_pads_the_odd_pixel_first(node):
    return [np.flip(node.run([np.flip(node.inputs[0]), node.inputs[1]])[0])]
