/* Resize and Upsample: from their attributes and inputs to a Resizing. */
#include "ops/image/resize.h"
#include <math.h>

typedef enum { STRETCH, NOT_LARGER, NOT_SMALLER } AspectPolicy;

/* The axes that roi, scales and sizes speak of, in their order. */
typedef struct {
    int count;
    ResizeAxis *at[MAX_RANK];
} Listed;

static Listed list_axes(Call *call, Resizing *r, const Tensor *x) {
    for (int i = 0; i < x->rank; i++)
        r->axes[i] = (ResizeAxis){false, x->dims[i], x->dims[i], 1, 1, 0, 1};
    Ints axes = attr_ints(call, "axes");
    axis_set(call, axes, x->rank);
    Listed listed = {axes.at ? (int)axes.count : x->rank};
    for (int i = 0; i < listed.count; i++) {
        listed.at[i] = &r->axes[axes.at ? normalize_axis(call, axes.at[i], x->rank) : i];
        listed.at[i]->resizable = true;
    }
    return listed;
}

static void apply_roi(Call *call, const Listed *axes, const Tensor *roi) {
    require(call, roi, "tf_crop_and_resize needs roi");
    require_shape(call, roi, SHAPE(2 * axes->count), "roi");
    for (int i = 0; i < axes->count; i++) {
        axes->at[i]->start = get_double(roi, i);
        axes->at[i]->end = get_double(roi, axes->count + i);
        require(call, isfinite(axes->at[i]->end - axes->at[i]->start), "roi must be finite");
    }
}

static int64_t whole_length(Call *call, double length) {
    require(call, length >= 0 && length < 0x1p62, "an axis cannot be resized to %g", length);
    return (int64_t)length;
}

static void apply_scales(Call *call, const Listed *axes, const Tensor *scales) {
    require_shape(call, scales, SHAPE(axes->count), "scales");
    for (int i = 0; i < axes->count; i++) {
        ResizeAxis *axis = axes->at[i];
        double scale = axis->numerator = get_double(scales, i);
        require(call, scale > 0, "scales must be positive, but one is %g", scale);
        axis->resized =
            whole_length(call, (double)axis->original * (axis->end - axis->start) * scale);
    }
}

static void apply_sizes(Call *call, const Listed *axes, const Tensor *sizes) {
    require_shape(call, sizes, SHAPE(axes->count), "sizes");
    AspectPolicy policy = (AspectPolicy)attr_choice(call, "keep_aspect_ratio_policy",
                                                    "stretch|not_larger|not_smaller");
    ResizeAxis chosen = {.numerator = 1, .denominator = 1};
    for (int i = 0; i < axes->count; i++) {
        ResizeAxis *axis = axes->at[i];
        axis->resized = get_int(sizes, i);
        require(call, axis->resized >= 0, "sizes must not be negative");
        axis->numerator = (double)axis->resized;
        axis->denominator = (double)axis->original;
        double excess = axis->numerator * chosen.denominator - chosen.numerator * axis->denominator;
        if (axis->original > 0 &&
            (!chosen.resizable || (policy == NOT_LARGER ? excess < 0 : excess > 0)))
            chosen = *axis;
    }
    for (int i = 0; policy != STRETCH && i < axes->count; i++) {
        ResizeAxis *axis = axes->at[i];
        axis->numerator = chosen.numerator;
        axis->denominator = chosen.denominator;
        axis->resized = whole_length(
            call, (double)axis->original * chosen.numerator / chosen.denominator + 0.5);
    }
}

static Transformation read_transformation(Call *call) {
    Transformation mode = (Transformation)attr_choice(
        call, "coordinate_transformation_mode",
        "half_pixel|pytorch_half_pixel|align_corners|asymmetric|tf_crop_and_resize|"
        "tf_half_pixel_for_nn|half_pixel_symmetric");
    require(call, mode != TF_HALF_PIXEL_FOR_NN || call->version < 13,
            "tf_half_pixel_for_nn was removed in opset 13");
    require(call, mode != HALF_PIXEL_SYMMETRIC || call->version >= 19,
            "half_pixel_symmetric needs opset 19");
    return mode;
}

/* Version 11 cannot omit an input, and passes an empty tensor instead. */
static const Tensor *unless_empty(const Tensor *tensor) {
    return tensor && tensor->count > 0 ? tensor : NULL;
}

static void resize(Call *call) {
    const Tensor *x = input(call, 0);
    Resizing r = {
        (Interpolation)attr_choice(call, "mode", "nearest|linear|cubic"),
        read_transformation(call),
        (NearestMode)attr_choice(call, "nearest_mode",
                                 "round_prefer_floor|round_prefer_ceil|floor|ceil"),
        attr_int_or(call, "antialias", 0) != 0,
        attr_int(call, "exclude_outside") != 0,
        attr_float(call, "cubic_coeff_a"),
        attr_float(call, "extrapolation_value"),
    };
    Listed axes = list_axes(call, &r, x);
    const Tensor *scales = unless_empty(optional_input(call, 2));
    const Tensor *sizes = unless_empty(optional_input(call, 3));
    require(call, !scales != !sizes || (axes.count == 0 && !scales),
            "give either scales or sizes, and not both");
    if (r.transformation == TF_CROP_AND_RESIZE)
        apply_roi(call, &axes, optional_input(call, 1));
    if (scales)
        apply_scales(call, &axes, scales);
    if (sizes)
        apply_sizes(call, &axes, sizes);
    set_output(call, 0, resample(call, &r, x));
}

/* These versions name no transformation; their examples imply this one. */
static void resize_by(Call *call, const Tensor *scales, const char *modes) {
    const Tensor *x = input(call, 0);
    Resizing r = {(Interpolation)attr_choice(call, "mode", modes), ASYMMETRIC, FLOOR};
    Listed axes = list_axes(call, &r, x);
    apply_scales(call, &axes, scales);
    set_output(call, 0, resample(call, &r, x));
}

static void resize_10(Call *call) { resize_by(call, input(call, 1), "nearest|linear"); }

static const Tensor *image_scales(Call *call) {
    require_rank(call, input(call, 0), 4, "X");
    Tensor *scales = new_tensor(call, TYPE_FLOAT, SHAPE(4));
    double values[] = {1, 1, attr_float(call, "height_scale"), attr_float(call, "width_scale")};
    store_doubles(TYPE_FLOAT, values, 4, scales->data);
    return scales;
}

static void upsample(Call *call) {
    const Tensor *scales = call->version == 1   ? image_scales(call)
                           : call->version == 7 ? attr(call, "scales")
                                                : input(call, 1);
    require(call, scales, "attribute scales is missing");
    for (int64_t i = 0; i < scales->count; i++)
        require(call, get_double(scales, i) >= 1, "scales must be at least 1, but one is %g",
                get_double(scales, i));
    resize_by(call, scales, call->version == 1 ? "nearest|bilinear" : "nearest|linear");
}

KERNELS({"Resize", 10, 10, resize_10}, {"Resize", 11, 19, resize}, {"Upsample", 1, 10, upsample})
