"""Normalizations and losses."""

from collections.abc import Iterator
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..normalization.channels import batch, scaled, training
from ..normalization.layers import layer, rms
from ..normalization.losses import sample
from ..normalization.moments import uneven
from ..sweep import IEEE, Data, HeavyEnds, Scenario, initializer, phrase
from ..sweep.covering import pairs, singles
from ..sweep.enlarging import Enlarger, big
from .sizes import IMAGES, ODD, ODD_IMAGES

ROWS = {
    "odd": ODD,
    "aligned": (2, 176, 768),
    "short_rows": (5801, 12),
    "long_rows": (3, 22_031),
    "many_rows": (65_551, 5),
}
PLANES = {
    "odd": ODD_IMAGES,
    "aligned": IMAGES,
    "channels_in_eights": (1, 40, 41, 43),
    "small_planes": (2, 720, 7, 7),
    "rank_3": (3, 20, 1103),
}
VARIANTS: dict[str, dict[str, Any]] = {
    "epsilon": {"epsilon": 0.5},
    "half": {"types": [t.FLOAT16]},
    "double": {"types": [t.FLOAT64]},
}


def variants(shapes: dict[str, Any]) -> Iterator[tuple[str, Any, Any, dict[str, Any]]]:
    """A name, a shape, the data and options: each shape plain, and each variant."""
    for label, shape in shapes.items():
        yield label, shape, uneven(*shape), {}
    for label, variant in pairs(("odd", "aligned"), VARIANTS):
        name = phrase(label, variant * (variant == "epsilon"))
        yield name, shapes[label], uneven(*shapes[label]), VARIANTS[variant]
    far = Data(*shapes["odd"], low=4093, high=4099)
    yield "large_mean", shapes["odd"], far, {"tags": IEEE}


@big("LayerNormalization RMSNormalization")
def trailing_axes(like: Enlarger) -> Iterator[Scenario]:
    make = layer if like.record.name == "LayerNormalization" else rms
    for name, shape, x, options in variants(ROWS):
        yield make(name, x, shape[-1:], **options)
    yield make("two_axes", uneven(17, 67, 65), (67, 65), axis=1)
    yield make("heavy_ends", HeavyEnds(2, 131_087, noise=8), (131_087,))
    yield Scenario("constant_scale_only", uneven(*ODD), initializer(ODD[1]))
    if make is layer:
        yield make("statistics", uneven(*ODD), ODD[1:], outputs=3)


@big("BatchNormalization")
def batches(like: Enlarger) -> Iterator[Scenario]:
    for name, shape, x, options in variants(PLANES):
        yield batch(name, x, shape[1:2], **options)
    yield batch("rank_2", Data(*ODD), ODD[1:])
    yield Scenario("constant", Data(*IMAGES), *[initializer(32)] * 3, initializer(32, low=0.25))
    for label in ("odd", "aligned"):
        yield training(label, uneven(*PLANES[label]), PLANES[label][1:2])


@big("InstanceNormalization GroupNormalization")
def instances(like: Enlarger) -> Iterator[Scenario]:
    for name, shape, x, options in variants(PLANES):
        if like.record.name == "GroupNormalization":
            options = options | {"num_groups": 8 if shape[1] % 8 == 0 else 5}
        yield scaled(name, x, shape[1], **options)


@big("LpNormalization")
def norms(like: Enlarger) -> Iterator[Scenario]:
    for p, axis in pairs((1, 2), (0, 1)):
        yield Scenario(f"p_{p}_axis_{axis}", Data(*ODD), p=p, axis=axis)


@big("MeanVarianceNormalization")
def standardizing(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("channels", uneven(*ODD_IMAGES), axes=[0, 2, 3])
    yield Scenario("rows", uneven(*ODD), axes=[1])


@big("LRN")
def local_responses(like: Enlarger) -> Iterator[Scenario]:
    for label, (size, beta) in singles(("odd", "aligned", "small_planes"), [(5, 0.75), (3, 0.5)]):
        yield Scenario(label, Data(*PLANES[label]), size=size, beta=beta, alpha=0.75, bias=2)


@big("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def losses(like: Enlarger) -> Iterator[Scenario]:
    yield sample("rows", *ODD, reduction="none", weighted=True, ignore_index=3)
    yield sample("pixels", *ODD_IMAGES, reduction="none")
    yield sample("mean", *ODD, weighted=True)
    yield sample("sum", *ODD, reduction="sum", ignore_index=3)
