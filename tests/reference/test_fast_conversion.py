import ml_dtypes
import numpy as np
import pytest


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_every_code_widens_and_narrows_as_in_the_plain_kernel(twins, dtype):
    """A pool widens its input; the mean of two neighbours is a tie when it is narrowed."""
    x = np.arange(2**16, dtype=np.uint16).view(dtype).reshape(1, 1, -1)
    for kernel in (1, 2):
        (plain,), builds = twins("AveragePool", x, kernel_shape=[kernel])
        for (fast,) in builds:
            np.testing.assert_array_equal(np.float32(fast), np.float32(plain))
