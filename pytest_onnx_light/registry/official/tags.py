"""The official cases that ask more than the text, or that a lazy answer passes."""

import re
from dataclasses import dataclass

from .errata import EXPANDED


@dataclass(frozen=True)
class Tagging:
    tag: str
    reason: str
    pattern: re.Pattern[str]


def _tagging(tag: str, reason: str, names: str, bodies: bool = True) -> Tagging:
    """`names` are patterns without "test_". With `bodies`, their expanded forms are meant too."""
    suffix = f"({EXPANDED})?" if bodies else ""
    return Tagging(tag, reason, re.compile(f"test_({'|'.join(names.split())}){suffix}"))


TAGGINGS = (
    _tagging(
        "convention",
        "Cast's text does not cover overflow or NaN in float4. ONNX's note on that type does.",
        "cast(like)?_FLOAT(16)?_to_FLOAT4E2M1",
    ),
    _tagging(
        "convention",
        "The text does not say whether an axis is cropped before it is padded.",
        "negative_pad_wrap",
    ),
    _tagging(
        "convention",
        "The text does not say where an output_shape larger than the full result adds its pixels.",
        "convtranspose_output_shape",
    ),
    _tagging(
        "convention",
        "The text does not say which axis each offset is for.",
        r"(basic_)?deform_conv_\w+",
    ),
    _tagging(
        "convention",
        "The text names no cubic filter, and is unclear about samples next to the image's edge.",
        r"""gridsample gridsample_(bicubic\w*|bilinear|nearest|reflection_padding|zeros_padding)
        gridsample_bilinear_align_corners_0_additional_1 gridsample_volumetric_\w+_corners_0""",
    ),
    _tagging(
        "convention",
        "The text also defines the scale as the ratio of the lengths, and does not say what a wide "
        "filter reads past the edge.",
        r"""resize_downsample_scales_(cubic\w*|linear|linear_antialias|linear_align_corners)
        resize_(up|down)sample_scales_linear_half_pixel_symmetric
        resize_downsample_sizes_(cubic|\w+_antialias) resize_upsample_sizes_cubic
        resize_upsample_scales_cubic(_align_corners|_asymmetric)?""",
    ),
    _tagging("convention", "The text does not place the samples.", "upsample_nearest"),
    _tagging(
        "convention",
        "The text does not say what a sample past the outer pixels is worth.",
        "roialign_aligned_true",
    ),
    _tagging(
        "convention",
        "The text gives the selected boxes no order, and does not say which of tied boxes wins.",
        r"nonmaxsuppression_(?!single_box)\w+",
    ),
    _tagging(
        "convention",
        "The text does not put the corners of the bands on whole bins.",
        "melweightmatrix",
    ),
    _tagging(
        "convention",
        "An ignored sample counts towards the mean by the formula, but not in the function body.",
        r"""nllloss_NCd1(_ii|_weight_ii|_mean_weight_negative_ii|d2_no_weight_reduction_mean_ii)
        sce_(NCd1_mean_weight_negative_ii|mean_(no_)?weight_ii(_[34]d)?)(_log_prob)?
        sce_small_loss_float(16|32|64)_mean""",
        bodies=False,
    ),
    _tagging(
        "convention",
        "Decoders of lossy formats may differ in the last bits, and the text gives no weights for "
        "grey.",
        r"image_decoder_decode_(jpeg|webp)_\w+",
    ),
    _tagging(
        "ieee",
        "It asks for the relative accuracy of a result that is smaller than a rounding of 1.",
        r"""logsoftmax_small_log_probability_float\d+_axis_-?\d sce_small_loss_float\d+_[a-z]+
        (logsoftmax|sce)_large_finite_gap""",
    ),
    _tagging(
        "ieee",
        "Its tolerance is finer than one rounding of the 16-bit terms that make the result.",
        r"""attention_\w+_(bf16|fp16|float16_mask) attention_24_\w+_softmax_precision
        (causal_conv_with_state(_silu)?|linear_attention|flexattention)_fp16
        (celu|geglu|swiglu|logcumsumexp)_b?float16 groupedmatmul_float16_int(32|64)
        (instancenorm|lrn)_float16_large_values reduce_log_sum_exp_float16_large_sum
        mod_float16_mixed_sign_fmod_0""",
    ),
    _tagging(
        "ieee",
        "Where terms cancel, its tolerance is finer than one rounding of them.",
        r"""stft(_with_window)? dft(_inverse|_i?rfft)?(_opset19)? gru_(bidirectional|seq_length)
        averagepool_3d_(default|dilations_large_\w+)
        linear_attention_(compact_value_heads_factor_\d|state_trajectory_\w+_length_3)""",
    ),
    _tagging(
        "ieee",
        "One rounding in float32 could put a coordinate or a quotient on the other side of a tie.",
        r"""dynamicquantizelinear resize_downsample_sizes_nearest(_not_smaller)?
        resize_upsample_sizes_nearest(_axes_\d_\d|_floor_align_corners|_not_larger)?""",
    ),
    _tagging(
        "trivial",
        "Zeros, ones or a copy of an input is the right answer.",
        r"""identity(_opt|_sequence)? (max|mean|min|sum)_one_input transpose_all_permutations_0
        dropout_(default\w*|random_old) training_dropout_zero_ratio(_mask)?
        optional_get_element_\w+ optional_has_element_(optional|tensor)_input
        clip_(\w*inbounds|min_greater_than_max) constantofshape_(float_ones|int_zeros)
        bitshift_left_int\d+_(negative_shift|shift_ge_width) (expm1|log1p)_small_inputs_\w+
        reduce_(l1|l2|prod|sum|sum_square)_empty_set reduce_max_empty_set_bool
        reduce_sum_empty_axes_input_noop(_example)? gemm_linear_empty_features_no_bias
        (logsoftmax|sce)_single_class logsoftmax_large_finite_gap logcumsumexp_dynamic_range
        mvn_zero_variance dynamicquantizelinear_zero_input
        causal_conv_with_state_dilated_d2_l0_k3 linear_attention_state_trajectory_\w+_length_0
        nonmaxsuppression_(identical_boxes|single_box) tri[lu]_out_(neg|neg_out|pos)
        sequence_map_identity_(1_sequence|2_sequences) sequence_model[123]
        strnorm(alizer_export|_model)_monday_empty_output
        strnorm(alizer|_model)_nostopwords_nochangecase""",
    ),
    _tagging(
        "trivial",
        "Its data or its tolerance happens to let zeros, ones or a copy of an input pass.",
        r"""(and|or)2d bitwise_(and|xor)_(i16_3d|i32_2d) bitwise_or_(i16_4d|i32_2d)
        arg(max|min)_default_axis_example(_select_last_index)?
        argmax_\w*keepdims_example_select_last_index reduce_min_default_axes_keepdims_example
        attention_(3d_transpose_verification|local_window_ext_cache_float16_mask)
        bernoulli(_double|_seed)? training_dropout(_default)? celu lrn_default single_relu_model
        maxpool_2d_ceil_output_size_reduce_by_one rnn_seq_length simple_rnn_bidirectional
        tfidfvectorizer_tf_onlybigrams_levelempty expand_shape_model\d""",
    ),
    _tagging(
        "trivial",
        "Within one rounding of 1, which is all that the expansion can reach, the input passes.",
        rf"logsoftmax_small_log_probability_.*{EXPANDED}",
    ),
)
_ANY = re.compile("|".join(tagging.pattern.pattern for tagging in TAGGINGS))


def find_taggings(name: str) -> list[Tagging]:
    if not _ANY.fullmatch(name):
        return []
    return [tagging for tagging in TAGGINGS if tagging.pattern.fullmatch(name)]
