"""The table of losses. Each is tried with every reduction."""

from __future__ import annotations

from collections.abc import Iterator

import torch

from devgauge._suite.case import WIDE_FLOATS
from devgauge._suite.operands import Operand, given, indices, lattice, real, signs
from devgauge.suites.modules.row import Row, row

SHAPE = (5, 7)
WEIGHT = torch.tensor([0.5, 1.0, 2.0, 0.25, 1.5, 0.75, 3.0])


def rows() -> Iterator[Row]:
    for loss in (*_regression(), *_classification(), *_margins()):
        yield loss
        for reduction in ("sum", "none"):
            variant = reduction if loss.variant == "plain" else f"{loss.variant}_{reduction}"
            yield loss.but(variant, reduction=reduction)
    adaptive = row("AdaptiveLogSoftmaxWithLoss", 16, 7, [2, 4], div_value=2.0)
    targets = given(torch.tensor([0, 6, 3, 2, 4]))
    yield adaptive.on(real(5, 16), targets).having(products=True)


def _regression() -> Iterator[Row]:
    x, positive = real(*SHAPE), real(*SHAPE, low=0.125, high=0.875)
    apart = (lattice(*SHAPE), lattice(*SHAPE, shift=0.1875))
    yield row("L1Loss").on(*apart)
    yield row("MSELoss").on(x, x)
    yield row("SmoothL1Loss", beta=0.5).on(*apart)
    yield row("HuberLoss", delta=1.25).on(*apart)
    yield row("GaussianNLLLoss", full=True).on(x, x, positive)
    yield row("PoissonNLLLoss").on(x, positive)
    yield row("KLDivLoss").on(x, positive)
    yield row("KLDivLoss").but("log_target", log_target=True).on(x, x)


def _classification() -> Iterator[Row]:
    x, probability = real(*SHAPE), real(*SHAPE, low=0.125, high=0.875)
    labels, some_ignored = indices(7, 5), given(torch.tensor([6, 2, 0, 2, 3]))
    soft = real(*SHAPE, low=0, high=1, grad=False)
    yield row("BCELoss", WEIGHT).on(probability, soft)
    yield row("BCEWithLogitsLoss").on(x, soft)
    yield row("BCEWithLogitsLoss").but("weighted", WEIGHT, pos_weight=WEIGHT.flip(0)).on(x, soft)
    for name in ("NLLLoss", "CrossEntropyLoss"):
        yield row(name).on(x, labels)
        yield row(name).but("weighted", WEIGHT, ignore_index=2).on(x, some_ignored)
        yield row(name).but("image").on(real(3, 4, 7, 9), indices(4, 3, 7, 9))
    yield row("CrossEntropyLoss").but("smoothed", label_smoothing=0.25).on(x, labels)
    yield row("CrossEntropyLoss").but("probabilities").on(x, soft)
    yield row("SoftMarginLoss").on(x, signs(*SHAPE))
    yield row("MultiLabelSoftMarginLoss").on(x, soft)
    words = Operand(lambda place: place.draw_integers(6, 3, 4) + 1)
    yield (
        row("CTCLoss")
        .on(real(11, 3, 7), words, (11, 9, 10), (4, 2, 3))
        .having(dtypes=WIDE_FLOATS, call=lambda loss, x, *rest: loss(x.log_softmax(2), *rest))
    )


def _margins() -> Iterator[Row]:
    x, spaced = real(*SHAPE), lattice(*SHAPE)
    yield row("MarginRankingLoss", 0.5).on(spaced, spaced, signs(*SHAPE))
    yield row("HingeEmbeddingLoss").on(spaced, signs(*SHAPE))
    multiple = row("MultiMarginLoss").on(spaced, indices(7, 5)).having(dtypes=WIDE_FLOATS)
    yield multiple
    yield multiple.but("squared", p=2, margin=0.5, weight=WEIGHT)
    sets = torch.tensor([[3, 0, -1, 1, 0, 0, 0], [6, 5, 4, 1, -1, 0, 0]]).repeat(3, 1)[:5]
    yield row("MultiLabelMarginLoss").on(spaced, given(sets)).having(dtypes=WIDE_FLOATS)
    # Similar vectors, and margins that no distance reaches, keep these three off their corners.
    similar = real(*SHAPE, low=0.25, high=2)
    yield row("CosineEmbeddingLoss", 0.125).on(similar, similar, signs(5))
    yield row("TripletMarginLoss", 16.0).on(x, x, x)
    yield row("TripletMarginWithDistanceLoss", margin=16.0).on(x, x, x)
