import re

import numpy as np
import pytest

from pytest_onnx_light import Unsupported

F = np.float32
X, GRID, TWICE = np.ones((1, 2, 3, 4), F), np.zeros((1, 2, 2, 2), F), F([1, 1, 2, 2])
ROI, BOXES, SCORES = F([[0, 0, 2, 2]]), np.ones((1, 3, 4), F), np.ones((1, 1, 3), F)
CROP = {"coordinate_transformation_mode": "tf_crop_and_resize"}

BAD = [
    ("Resize", [X], {}, "give either scales or sizes"),
    ("Resize", [X, None, TWICE, [1, 2, 3, 4]], {}, "give either scales or sizes"),
    ("Resize", [X, None, F([2, 2])], {}, "scales must have shape (4)"),
    ("Resize", [X, None, F([1, 1, 1, np.nan])], {}, "scales must be positive"),
    ("Resize", [X, None, F([1, 1, 1, np.inf])], {}, "an axis cannot be resized to inf"),
    ("Resize", [X, None, None, [1, 2, 3, -4]], {}, "sizes must not be negative"),
    ("Resize", [X, None, F([2])], {"axes": [4]}, "axis 4"),
    ("Resize", [X, None, TWICE], {"mode": "area"}, "mode is 'area'"),
    ("Resize", [X, None, TWICE], CROP, "tf_crop_and_resize needs roi"),
    ("Resize", [X, F([np.nan] * 8), TWICE], CROP, "roi must be finite"),
    ("Resize", [F([]), None, None, [2]], {}, "an empty tensor cannot be resized to (2)"),
    ("Resize", [np.array(["a"], object), None, F([2])], {"mode": "linear"}, "strings cannot be"),
    ("Upsample", [X, TWICE / 2], {"opset": 9}, "scales must be at least 1"),
    ("GridSample", [X, GRID[..., :1]], {}, "grid must have shape (1, 2, 2, 2)"),
    ("GridSample", [X, GRID[0]], {}, "grid must have rank 4"),
    ("GridSample", [X[0], GRID[0]], {"opset": 16}, "X must have rank 4"),
    ("GridSample", [X[..., :0], GRID], {"padding_mode": "border"}, "an empty image has no border"),
    ("AffineGrid", [X[0], [1, 2, 3]], {}, "size must have 4 or 5 elements"),
    ("AffineGrid", [X[0], [2, 1, 3, 3]], {}, "theta must have shape (2, 2, 3)"),
    ("RoiAlign", [X, ROI, [1]], {}, "batch index 1 is outside a batch of 1"),
    ("RoiAlign", [X, ROI, [0, 0]], {}, "batch_indices must have shape (1)"),
    ("RoiAlign", [X, ROI + np.inf, [0]], {}, "a region's corner is at inf"),
    ("RoiAlign", [X, ROI, [0]], {"output_width": 0}, "height and width must be positive"),
    ("RoiAlign", [X, ROI, [0]], {"sampling_ratio": -1}, "sampling_ratio must not be negative"),
    ("MaxRoiPool", [X, ROI], {"pooled_shape": [2, 2]}, "rois must have shape (1, 5)"),
    ("MaxRoiPool", [X, ROI], {"pooled_shape": [2]}, "pooled_shape must have 2 elements"),
    ("MaxRoiPool", [X, F([[-1, 0, 0, 1, 1]])], {"pooled_shape": [1, 1]}, "batch index -1"),
    ("NonMaxSuppression", [BOXES[:, :2], SCORES], {}, "boxes must have shape (1, 3, 4)"),
    ("NonMaxSuppression", [BOXES, SCORES, 2, F(1.5)], {}, "iou_threshold is 1.5"),
    ("NonMaxSuppression", [BOXES, SCORES], {"center_point_box": 2}, "must be 0 or 1"),
]


@pytest.mark.parametrize(("op_type", "inputs", "attributes", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, attributes, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **attributes)


def test_endless_sampling_is_declined(run_node):
    with pytest.raises(Unsupported, match="sampling_ratio is above"):
        run_node("RoiAlign", X, ROI, [0], sampling_ratio=2**40)
