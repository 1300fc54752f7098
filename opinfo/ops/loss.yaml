# Losses. `reduction` is 0 for none, 1 for the mean and 2 for the sum.
families:
  elementwise_loss:
    family: summing
    batch: [5, 7]
    args: {self: [...], target: [...], reduction: 1}
    exclude:
      - {dtypes: [float16], sizes: [largest], reason: too slow}
      - {dtypes: [float64], sizes: [past_65536], reason: too slow}
    options: {reduction: [2], beta: [0, 2.5], delta: [2.5]}
    errors: {shape: {target: [..., 2]}}
    variants: {unreduced: {args: {reduction: 0}, options: {reduction: ~}, length: 1, exclude: [{sizes: [largest], reason: too slow}]}}
  elementwise_loss_gradient:
    family: elementwise_loss
    differentiable: false
    args: {grad_output: "values(pick(reduction, [], batch))", beta: 1.0, delta: 1.0}
    length: 1
    variants: {unreduced: {args: {reduction: 0}, options: {reduction: ~}, exclude: [{sizes: [largest], reason: too slow}]}}
    spreads: true
    exclude: [{given: [inf], reason: an infinite difference has no slope}]
  class_loss:
    family: summing
    dims: {n: 9, c: [5, 1]}
    let: {scores: [n, c], labels: [n]}
    args: {self: values(scores), target: "indices(labels, c)", reduction: 1}
    options: {weighted: {weight: "values([c], 0.5, 2)"}, reduction: [0, 2]}
    errors: {batch: {target: "indices(replaced(labels, 0, n + 1), c)"}}
    differentiable: [self]
    differentiated: [0]
    length: product(shape(self))
  likelihood_loss:
    family: class_loss
    args: {ignore_index: -100}
    options:
      ignore_index: [0]
      ignored_outside: {target: "masked_fill(indices(labels, c), mask(labels), -100)"}
      weighted_and_ignored: {weight: "values([c], 0.5, 2)", ignore_index: 0}
      weighted_unreduced: {weight: "values([c], 0.5, 2)", reduction: 0, ignore_index: 0}
    errors: {weight: {weight: [c + 1]}}
    length: product(shape(target))
    exclude:
      - {dtypes: [float16], dims: [n, h, w], sizes: [past_65536, largest], reason: the total weight would overflow}
      - {words: [ignored_outside], with: [ignore_index=0], reason: -100 is then a label out of range}
  image_likelihood_loss:
    family: likelihood_loss
    dims: {n: 2, c: [5, 1], h: [3, 1], w: [4, 1]}
    let: {scores: [n, c, h, w], labels: [n, h, w]}
  # Scores are quarters and margins lie between them, so that no term is at its hinge.
  margin_loss:
    family: class_loss
    dims: {n: [9, 1], c: [5, 1]} # the CPU leaves the loss of an empty batch unwritten
    args: {self: "cast(indices(scores, 17) / 4 - 2)", p: 1, margin: 0.875}
    options: {p: [2], margin: [2.125], single: {scores: [c], labels: []}}
    exclude: [{sizes: [largest], reason: too slow}]
  # Each row's labels are distinct and end at the first -1. The hinge is at a difference of 1.
  multilabel_loss:
    family: class_loss
    dims: {n: [9, 1], c: [5, 1, past_1024]}
    let: {ranked: "argsort(distinct(scores, dtype=float64), -1)"}
    args: {self: "cast(indices(scores, 11) * 0.375 - 2)", target: "masked_fill(ranked, indices(scores, 4) == 0, -1)"}
    options: {single: {scores: [c]}}
    scales: [self]
    spreads: true
    errors: {batch: {target: "zeros([n + 1, c], dtype=int64)"}, label: {target: "full([n, c], c, dtype=int64)"}}
    exclude:
      - {sizes: [largest], reason: too slow}
      - {words: [error=label], except: {dtypes: [float32, float64, float16]},
         reason: "a failed assertion may cost a worker, so a few dtypes have to do"}
  # An alignment exists, since there are more than twice as many steps as labels.
  ctc:
    family: costly
    dtypes: [float32, float64]
    dims: {t: [6, 1, past_1024], n: [3, 1, past_1024], c: [5, 2], s: [4, 1, past_64]}
    let: {frames: t + 2 * s}
    args:
      log_probs: "log_softmax(values([frames, n, c]), -1)"
      targets: "indices([n, s], c - 1) + 1"
      input_lengths: "[frames] * n"
      target_lengths: "[s] * n"
      blank: 0
    options:
      blank: {blank: c - 1, targets: "indices([n, s], c - 1) + 0"}
      joined: {targets: "indices([n * s], c - 1) + 1"}
      zero_infinity: {zero_infinity: true, frames: 3}
    differentiated: [0]
    length: shape(log_probs)[0]
    exclude:
      - {words: [twice], reason: torch has no second derivative}
      - {sizes: [largest], reason: too slow}
      - {backward: true, dims: [t], sizes: [past_1024],
         reason: "a gradient is the exponential of a sum over all steps, which loses too much of a long one"}

ops:
  mse_loss: {family: elementwise_loss, exclude: [{dtypes: [float16], given: [far], reason: a square may overflow before it is averaged}]}
  smooth_l1_loss: {family: elementwise_loss}
  huber_loss: {family: elementwise_loss, errors: {delta: {delta: -1.0}}}
  soft_margin_loss:
    family: elementwise_loss
    args: &signs {target: "cast(mask([...]) * 2 - 1)"}
    differentiable: [self]
    exclude: &overflowing [{given: [far], reason: "torch defines it by exp(), which overflows"}]
  binary_cross_entropy:
    family: elementwise_loss
    args: &probabilities {self: "values([...], 0.02, 0.98)", target: "values([...], 0, 1)"}
    options:
      weighted: {weight: "values([...], 0.5, 2)"}
      weighted_columns: {weight: "values([shape(self)[-1]], 0.5, 2)"}
      certain: {self: "cast(mask([...]))"} # the logarithm stops at -100
    differentiable: [self, target]
    exclude: [{backward: true, words: [certain], reason: "the slope there is infinite, and each backend caps it in its own way"}]
  binary_cross_entropy_with_logits:
    family: elementwise_loss
    args: {target: "values([...], 0, 1)"}
    options: {weighted: {weight: "values([...], 0.5, 2)"}, pos_weight: {pos_weight: "values([shape(self)[-1]], 0.5, 2)"}}
    differentiable: [self, target]
    steps: 2
    spreads: true
    exclude: [{given: [inf], reason: one infinite term is taken from another}]
  mse_loss_backward: {family: elementwise_loss_gradient}
  smooth_l1_loss_backward:
    family: elementwise_loss_gradient
    options: {beta: [2.5]}
    include: &bounded_slope [{operands: [self, target], given: [inf]}]
  huber_loss_backward: {family: elementwise_loss_gradient, include: *bounded_slope}
  soft_margin_loss_backward: {family: elementwise_loss_gradient, args: *signs, exclude: *overflowing}
  binary_cross_entropy_backward:
    family: elementwise_loss_gradient
    args: *probabilities
    exclude: [{operands: [self], given: [scalar], cpu_wrong: true, reason: the CPU writes every gradient to that one element}]
    options: {weighted: {weight: "values([...], 0.5, 2)"}, weighted_columns: {weight: "values([shape(self)[-1]], 0.5, 2)"}}

  # With no reduction, the total weight is unspecified.
  nll_loss_forward:
    family: likelihood_loss
    options: {single: {scores: [c], labels: []}}
    compare: &with_total ["out[0]", "pick(reduction, out[1], None)"]
    saves: [1]
  nll_loss2d_forward: {family: image_likelihood_loss, compare: *with_total, saves: [1]}
  nll_loss_backward:
    family: likelihood_loss
    differentiable: false
    args: &likelihood_gradient
      grad_output: "values(pick(reduction, [], labels))"
      self: "values(scores, -4, 4)"
      total_weight: "values([], 5, 9)"
    options: {single: {scores: [c], labels: []}}
    forward: nll_loss_forward(self, target, weight, reduction, ignore_index)
    saved: [_, total_weight]
    length: 1
  nll_loss2d_backward:
    family: image_likelihood_loss
    differentiable: false
    args: *likelihood_gradient
    forward: nll_loss2d_forward(self, target, weight, reduction, ignore_index)
    saved: [_, total_weight]
    length: 1

  multi_margin_loss:
    family: margin_loss
    dtypes: [float32, float64]
    errors: {p: {p: 3}}
    exclude:
      - {operands: [out], given: [float64], reason: a backend may convert its sum}
      - {words: [twice], reason: torch has no second derivative}
  multi_margin_loss_backward:
    family: margin_loss
    dtypes: [float32, float64]
    differentiable: false
    args: &reduced_gradient {grad_output: "values(pick(reduction, [], labels))"}
    length: shape(self)[-1]
    exclude: [{operands: [target], given: [out_of_range], reason: the forward op has checked it}]
  multilabel_margin_loss_forward: {family: multilabel_loss, dtypes: [float32, float64], saves: [1], exclude: [{words: [twice], reason: torch has no second derivative}]}
  multilabel_margin_loss_backward:
    family: multilabel_loss
    dtypes: [float32, float64]
    differentiable: false
    args: {<<: *reduced_gradient, is_target: "multilabel_margin_loss_forward(self, target, reduction)[1]"}
    forward: multilabel_margin_loss_forward(self, target, reduction)
    saved: [_, is_target]
    errors: {batch: ~, label: {target: "full([n, c], c, dtype=int64)", is_target: "zeros([n, c], dtype=T)"}}
    length: shape(self)[-1]
    exclude: [{words: [single], with: [reduction=0], reason: the gradient is drawn for a batch}]

  # The table of partial sums is unspecified where no alignment passes.
  _ctc_loss:
    results: [loss, log_alpha]
    family: ctc
    options: {uneven: {input_lengths: [frames, frames - 3, 5], target_lengths: [s, 0, 2]}}
    errors: {lengths: {input_lengths: "[frames + 1] * n"}}
    compare: ["out[0]"]
  _ctc_loss.Tensor:
    results: [loss, log_alpha]
    family: ctc
    args: &length_tensors {input_lengths: "full([n], frames, dtype=int64)", target_lengths: "full([n], s, dtype=int64)"}
    options: {uneven: {input_lengths: "frames - arange(n)", target_lengths: "arange(n)"}}
    compare: ["out[0]"]
  _ctc_loss_backward: &ctc_gradient
    family: ctc
    differentiable: false
    let: {forward: "_ctc_loss(log_probs, targets, [frames] * n, [s] * n, blank)"}
    args: &ctc_saved {grad: [n], neg_log_likelihood: "forward[0]", log_alpha: "forward[1]"}
    forward: "_ctc_loss(log_probs, targets, input_lengths, target_lengths, blank, zero_infinity)"
    saved: [neg_log_likelihood, log_alpha]
    exclude:
      - {given: [inf, nan], reason: "a label that no alignment has may get zero, or a product with zero"}
      - {dims: [t], size_over: 512, reason: "a gradient is the exponential of a sum over all steps, which loses too much of a long one"}
      - {operands: [neg_log_likelihood], given: [sliced], reason: &dense "the likelihoods are dense, as the forward op left them"}
      - {operands: [all], given: [transposed], reason: *dense}
      - {words: [history], reason: *dense}
  _ctc_loss_backward.Tensor: {<<: *ctc_gradient, args: {<<: [*ctc_saved, *length_tensors]}}

left_out:
  _cudnn_ctc_loss: has no CPU kernel
