"""Seeded bugs in transforms and windows."""

import numpy as np
from seeding import bug
from slips import altered, amended, misread, through


@bug("DFT", "ignored")
def dft_pads_but_never_truncates(node):
    length = node.input(1)
    axis = node.attributes.get("axis", -2 if node.input(2) is None else node.input(2))
    return misread(node, length is not None and length < node.inputs[0].shape[axis], {1: None})


@bug("DFT", "default")
def dft_20_keeps_the_old_default_axis(node):
    return misread(node, node.version >= 20 and node.input(2) is None, {2: np.array(1)})


@bug("DFT", "precision")
def dft_double_in_float(node):
    return through(node, np.float64, np.float32)


@bug("DFT", "combination")
def dft_inverse_scales_by_the_unpadded_length(node):
    x, length = node.inputs[0], node.input(1)
    axis = node.attributes.get("axis", -2 if node.input(2) is None else node.input(2))
    applies = length is not None and node.attributes["inverse"] and not node.attributes["onesided"]
    return amended(node, lambda y: y * (length / x.shape[axis]), applies)


@bug("STFT", "combination")
def stft_ignores_the_window_beside_a_frame_length(node):
    return misread(node, node.input(3) is not None, {2: None})


@bug("STFT", "broadcast")
def stft_reads_the_first_signal_of_a_batch(node):
    return altered(node, 0, lambda x: np.broadcast_to(x[:1], x.shape))


@bug("HannWindow", "precision")
def hannwindow_reads_a_float16_table(node):
    return amended(node, lambda y: y.astype(np.float16))


@bug("BlackmanWindow", "geometry")
def blackmanwindow_of_odd_size_is_always_symmetric(node):
    return misread(node, node.inputs[0] % 2 == 1, periodic=0)


@bug("MelWeightMatrix", "ignored")
def melweightmatrix_starts_at_zero_hertz(node):
    return altered(node, 3, np.zeros_like)
