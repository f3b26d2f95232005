import re

import numpy as np
import pytest

REAL = np.ones((1, 8, 1), np.float32)
COMPLEX = np.ones((1, 8, 2), np.float32)
WINDOW = np.ones(4, np.float32)
LOW, HIGH = np.float32([0, 4000])

BAD = [
    ("DFT", [WINDOW], {}, "needs a signal axis"),
    ("DFT", [REAL[..., 0]], {}, "a last axis of 1 (real) or 2 (complex)"),
    ("DFT", [REAL, None, -1], {}, "the last axis holds real and imaginary parts"),
    ("DFT", [REAL, 0], {}, "dft_length is 0, but must be positive"),
    ("DFT", [REAL, 2**62], {}, "too large"),
    ("DFT", [COMPLEX], {"onesided": 1}, "needs a real input"),
    ("DFT", [REAL], {"onesided": 1, "inverse": 1}, "needs a complex input"),
    ("STFT", [REAL[0, :, 0], 1], {}, "the signal must have rank 3"),
    ("STFT", [REAL, 0], {}, "frame_step is 0"),
    ("STFT", [REAL, 1, None, -2], {}, "frame_length is -2"),
    ("STFT", [REAL, 1, WINDOW, 5], {}, "the window must have shape (5)"),
    ("STFT", [REAL, 1, None, 10], {}, "a frame of 10 samples is too long for a signal of 8"),
    ("STFT", [COMPLEX, 1], {}, "a complex signal needs onesided=0"),
    ("HannWindow", [-1], {}, "size is -1"),
    ("HammingWindow", [[1, 2]], {}, "size must have one element"),
    ("BlackmanWindow", [4], {"output_datatype": 8}, "output_datatype cannot be string"),
    ("MelWeightMatrix", [-1, 16, 8000, LOW, HIGH], {}, "num_mel_bins is -1"),
    ("MelWeightMatrix", [4, 16, 0, LOW, HIGH], {}, "sample_rate is 0"),
    ("MelWeightMatrix", [4, 16, 8000, HIGH, LOW], {}, "the edges are 4000 and 0 hertz"),
    ("MelWeightMatrix", [4, 16, 8000, LOW, HIGH * np.inf], {}, "must be finite"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **options)
