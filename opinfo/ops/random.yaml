# Samplers. A backend may use any generator, so their seeding, ranges and distributions are tested.
families:
  sampler:
    dtypes: [floating]
    oracle: random
    batch: [67, 67]
    args: {self: [...], size: [...]}
    exclude:
      - {sizes: [largest], reason: "each case draws six times, so only the commonest samplers take millions of values"}
      - {dims: [d0], sizes: [past_65536], except: {dtypes: [float32]}, reason: one long dimension in every dtype is enough}
  unit_sampler: {family: sampler, holds: ["out[0] >= 0", "out[0] < 1"]}
  normal_sampler: {family: sampler, holds: ["isfinite(out[0])"]}
  coin: {family: sampler, dtypes: [real], holds: ["logical_or(out[0] == 0, out[0] == 1)"]}
  # Certain events must be certain, and the rest must follow their own probability.
  weighted_coin:
    family: coin
    let: {chances: "clamp(values([...], -0.2, 1.2, dtype=float32), 0, 1)"}
  integer_sampler:
    family: sampler
    dtypes: [real, -bool]
    let: {low: 0}
    args: {high: 50}
    holds: ["out[0] >= low", "out[0] < high", "out[0] == floor(out[0])"]
  ranged_sampler:
    family: integer_sampler
    let: {low: ~}
    args: {low: "pick(is_signed, -20, 20)"}
    options: {wide: {high: 1152921504606846976}}
    errors: {range: {high: low}}
    exclude: [&wide_int64 {words: [wide], except: {dtypes: [int64]}, reason: only int64 holds the number}]
  philox_key:
    dtypes: [uint64]
    oracle: exact
    batch: [5, 7]
    ranks: [0, 6]
    args: {key: "values([..., 2], 0, 1e15)"}
    exclude: [{sizes: [largest], reason: too slow}]
  # The key fixes the values, on every backend.
  philox_sampler:
    dtypes: [floating]
    oracle: own
    batch: [5, 7]
    args: {self: "values([...], 0, 1)", key: "values([2], 0, 1e15, dtype=uint64)"}
    options: {batched: {key: "values([5, 1, 2], 0, 1e15, dtype=uint64)"}}
    mixes: true
    exclude:
      - {sizes: [largest], reason: too slow}
      - {operands: [key], given: [expanded], reason: a repeated word makes another key}

ops:
  uniform_:
    family: sampler
    options: {shifted: {from: -3.0, to: 5.0}}
    errors: {range: {from: 2.0, to: 1.0}}
    holds: ["out[0] >= from", "out[0] < to"]
    variants: {complex: {dtypes: [complex64, complex128], holds: ["view_as_real(out[0]) >= from", "view_as_real(out[0]) < to"]}}
    include: [{ops: [uniform_], dtypes: [float32], sizes: [largest]}]
  rand: {family: unit_sampler, overloads: [default, generator]}
  rand_like: {family: unit_sampler, options: {dtype: [float64]}}
  normal_:
    family: normal_sampler
    dtypes: [inexact]
    options: {mean: [3.0], std: [0.25]}
    errors: {std: {std: -1.0}}
    include: [{dtypes: [float32], sizes: [largest]}]
  normal_functional:
    family: normal_sampler
    options: {mean: [3.0], std: [0.25]}
    exclude: [{sizes: [past_4096, past_65536], reason: normal_ has the same kernel}]
  randn: {family: normal_sampler, dtypes: [inexact], overloads: [default, generator]}
  randn_like: {family: normal_sampler, dtypes: [inexact]}
  normal.Tensor_Tensor:
    family: normal_sampler
    args: {mean: "values([...], -4, 4)", std: "values([...], 0.5, 4)"}
    options: {shared: {std: "values([batch[-1]], 0.5, 4)"}}
    compare: ["(out[0] - mean) / std"]
  normal.Tensor_float: {family: normal_sampler, args: {mean: "values([...], -4, 4)"}, options: {std: [2.5]}, errors: {std: {std: -1.0}}, compare: ["out[0] - mean"]}
  normal.float_Tensor: {family: normal_sampler, args: {mean: 1.5, std: "values([...], 0.5, 4)"}, compare: ["(out[0] - mean) / std"]}
  normal.float_float: {family: normal_sampler, args: {mean: 1.5, std: 2.5}}
  log_normal_: {family: sampler, args: {mean: 0.5, std: 0.75}, options: {mean: [-1.0], std: [0.25]}, errors: {std: {std: 0.0}}, holds: ["out[0] > 0"]}
  cauchy_: {family: sampler, options: {median: [3.0], sigma: [0.25]}, errors: {sigma: {sigma: 0.0}}, holds: ["out[0] == out[0]"]}
  exponential_: {family: sampler, options: {lambd: [3.0]}, errors: {lambd: {lambd: -1.0}}, holds: ["out[0] >= 0", "isfinite(out[0])"]}
  geometric_:
    family: sampler
    dtypes: [real, -bool]
    args: {p: 0.4}
    options: {p: [0.8]}
    errors: {p: {p: 1.5}}
    holds: ["out[0] >= 1", "out[0] == floor(out[0])"]

  bernoulli_.float:
    family: coin
    args: {p: 0.3}
    options: {p: [0.0, 1.0, 0.9]}
    errors: {p: {p: 1.5}}
    holds: ["logical_or(out[0] == (p > 0), out[0] == (p == 1))"]
    include: [{dtypes: [float32], sizes: [largest]}]
  bernoulli.p: {family: coin, args: {p: 0.3}, in_place: []}
  bernoulli_.Tensor:
    family: weighted_coin
    args: {p: chances}
    options: {shared: {p: "values([batch[-1]], 0, 1, dtype=float32)"}}
    compare: ["(out[0] != 0) * 1.0 - p", "out[0]"]
    holds: ["logical_or(out[0] == (p > 0), out[0] == (p == 1))"]
  bernoulli:
    family: weighted_coin
    dtypes: [floating]
    args: {self: cast(chances)}
    compare: ["out[0] - self"]
    holds: ["logical_or(out[0] == (self > 0), out[0] == (self == 1))"]

  random_: {family: sampler, dtypes: [real], holds: ["out[0] >= 0"]}
  random_.to: {family: integer_sampler, let: {high: to}, args: {to: 50}, errors: {range: {to: 0}}}
  random_.from:
    family: integer_sampler
    let: {low: from, high: to}
    args: {from: "pick(is_signed, -20, 20)", to: 50}
    options: {wide: {to: 1152921504606846976}}
    errors: {range: {to: from}}
    exclude: [*wide_int64]
  randint: {family: integer_sampler, overloads: [default, generator]}
  randint.low: {family: ranged_sampler}
  randint_like: {family: integer_sampler}
  randint_like.low_dtype: {family: ranged_sampler}
  # Every permutation has the same values, so how far each one moved is tested.
  randperm:
    family: sampler
    overloads: [default, generator]
    dtypes: [int16, int32, int64, float32, float64]
    batch: ~
    dims: {n: 4489}
    errors: {size: {n: -1}}
    compare: ["out[0] - arange(n)", "out[0]"]
    holds: ["sort(out[0])[0] == arange(n)"]
    exclude: [{dtypes: [int16], size_over: 32767, reason: the dtype cannot count so far}]
  multinomial:
    family: sampler
    batch: ~
    dims: {rows: [67, 1, past_1024], categories: [67, 3]}
    let: {ramp: "cast(linspace(0.1, 1, categories) * (arange(categories) % 3 != 1))"}
    args: {self: "values([rows, categories], 0.5, 1) * ramp * ramp", num_samples: "least(categories // 2, 33)"}
    options:
      one: {num_samples: 1, self: "values([2211, categories], 0.5, 1) * ramp"}
      vector: {self: ramp, replacement: true, num_samples: 2211}
    errors: {count: {num_samples: categories + 1}}
    holds: ["gather(self, -1, out[0]) > 0", "pick(replacement, True, diff(sort(out[0])[0]) > 0)"]

  # Small and large parameters take different algorithms.
  poisson:
    family: sampler
    args: {self: "values([...], 0, 9)"}
    options: {high: {self: "values([...], 10, 100)"}, zero: {self: "zeros([...], dtype=T)"}}
    compare: ["(out[0] - self) / sqrt(self + 1)"]
    holds: ["out[0] >= 0", "out[0] == floor(out[0])", "logical_or(self > 0, out[0] == 0)"]
  binomial:
    family: sampler
    dtypes: [float32, float64]
    args: {count: "floor(values([...], 0, 15))", prob: "clamp(values([...], -0.1, 1.1), 0, 1)"}
    options: {many: {count: "floor(values([...], 100, 400))"}}
    compare: ["(out[0] - count * prob) / sqrt(count + 1)"]
    holds: ["out[0] >= count * (prob == 1)", "out[0] <= count * (prob > 0)", "out[0] == floor(out[0])"]
  _standard_gamma:
    family: sampler
    dtypes: [float32, float64]
    args: {self: "values([...], 1, 9)"}
    options: {low: {self: "values([...], 0.2, 1)"}}
    compare: ["(out[0] - self) / sqrt(self)"]
    holds: ["out[0] > 0"]
  # One share of each draw, since the shares of a draw depend on each other.
  _sample_dirichlet:
    family: sampler
    dtypes: [float32, float64]
    ranks: [0, 7]
    args: {self: "values([..., 3], 0.5, 5)"}
    compare: ["select(out[0] - self / sum.dim_IntList(self, [-1], True), -1, 0)", "out[0]"]
    holds: ["out[0] > 0", "abs(sum.dim_IntList(out[0], [-1]) - 1) < 1e-5"]
  # These two are piecewise fits, which a backend may evaluate in float32 where the CPU uses float64.
  # They are fitted to moderate values.
  _standard_gamma_grad:
    dtypes: [float32, float64]
    batch: [5, 7]
    args: {self: "values([...], 0.5, 7)", output: "values([...], 0.1, 7)"}
    options: {high: {self: "values([...], 9, 12)", output: "values([...], 15, 20)"}}
    steps: 8
    exclude:
      - {sizes: [largest], reason: too slow}
      - &fitted {given: [far, denormal, inf], reason: it is fitted to moderate values}
  _dirichlet_grad:
    dtypes: [float32, float64]
    batch: [5, 7]
    args: {x: "values([...], 0.05, 0.95)", alpha: "values([...], 0.5, 3)", total: "values([...], 4, 6)"}
    steps: 8
    exclude:
      - {sizes: [largest], reason: too slow}
      - *fitted

  native_dropout:
    results: [output, mask]
    family: sampler
    let: {scale: "pick(train == False, 1, pick(p == 1, 0, 1 / (1 - p)))"}
    args: {input: [...], p: 0.25, train: true}
    options: {p: [0.0, 1.0, 0.9], train: [false, None]}
    compare: ["out[1]", "out[0]"]
    holds: ["isclose(out[0], input * out[1] * scale, pick(is_reduced, 0.02, 1e-6), 1e-6)"]
    differentiable: true
    include: [{dtypes: [float32], sizes: [largest]}]
    exclude: [{dims: [batch], sizes: [empty], cpu_wrong: true, reason: "the CPU gives an empty mask the input's dtype, not bool"}]
  native_dropout_backward:
    dtypes: [floating]
    batch: [5, 7]
    args: {grad_output: [...], mask: "mask([...])", scale: 1.25}
    errors: {shape: {mask: "mask([..., 2])"}}
    differentiable: true
    signed_zero: true
  rrelu_with_noise: &rrelu
    family: sampler
    dtypes: [bfloat16, float32, float64]
    args: {self: "divisors([...])", noise: "values([...], 5, 6)", training: true}
    options: {training: [], slopes: {lower: 0.5, upper: 0.75}}
    compare: ["out[1]", "out[0]"]
    holds:
      - isclose(out[0], self * out[1], pick(is_reduced, 0.02, 1e-6), 1e-6)
      - where(self > 0, out[1] == 1, logical_and(out[1] >= lower, out[1] <= upper))
    exclude:
      - {operands: [noise], reason: &noise the kernels fill a contiguous `noise`}
      - {operands: [all], given: [transposed, permuted, channels_last, padded], reason: *noise}
      - {operands: [out], given: [resized], cpu_wrong: true, reason: the CPU writes past an `out` that needs resizing}
      - {operands: [self], given: [scalar], reason: "out of training a backend need not look at `noise`, nor at its shape"}
    variants:
      inference: {oracle: float64, batch: [5, 7], args: {training: false}, compare: ["out[0]"], holds: ~}

  rrelu_with_noise_functional: *rrelu

  _philox_key_split: {family: philox_key, dims: {num_splits: [3, 1]}}
  _philox_key_fold_in: {family: philox_key, args: {data: 7}, options: {data: [0, 9007199254740993]}}
  _philox_key_fold_in.Tensor: {family: philox_key, args: {data: "values([], 0, 1e15)"}}
  _philox_uniform_: {family: philox_sampler, options: {shifted: {low: -3.0, high: 5.0}}}
  _philox_normal_: {family: philox_sampler, options: {mean: [3.0], std: [0.25]}}
