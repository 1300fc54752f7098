# Ops that make a tensor from numbers.
families:
  factory: {dtypes: [all], oracle: exact, batch: [5, 7], args: {size: [...], Scalar: scalar(2.5)}}
  like:
    family: factory
    args: {self: [...]}
    options: {dtype: [float64], memory_format: ["'contiguous_format'"]}
    keeps_strides: true
    exclude:
      - &complex_to_real {dtypes: [complex], words: [dtype=*], reason: the cast would drop the imaginary part}
      - {given: [nan, inf, zeros, denormal, tiny, far, large, ties], reason: the operand's values are not read}
  sequence:
    dtypes: [real, -bool]
    dims: {n: [35, 1]}
    exclude:
      - {dtypes: [uint8, int8], size_over: 127, reason: &cannot_count the dtype cannot count so far}
      - {dtypes: [int16], size_over: 32767, reason: *cannot_count}
      - {dtypes: [float16], dims: [n], size_over: 32767, reason: *cannot_count}
      - {dtypes: [uint8, int8, float16], sizes: [largest], reason: *cannot_count}
  index_pairs: {dtypes: [int32, int64], oracle: exact, dims: {row: [5, 0, past_1024], col: [7, 0, past_1024]}, options: {offset: [2, -1]}}

ops:
  empty.memory_format:
    family: factory
    oracle: metadata
    options: {channels_last: {memory_format: "'channels_last'", size: [2, 3, 4, 5]}}
    exclude: [{forms: [out], words: [channels_last], reason: the out= form takes no memory format}]
  empty_strided: {family: factory, oracle: metadata, batch: ~, dims: {m: 5, n: 7}, args: {size: [m, n], stride: [1, m + 1]}}
  _efficientzerotensor: {family: factory, read_with: clone}
  zeros: {family: factory}
  ones: {family: factory}
  full:
    family: factory
    options: {fill_value: [0, -inf, nan], wide: {fill_value: 9007199254740993}}
    exclude:
      - {dtypes: [integral], words: [fill_value=-inf, fill_value=nan], reason: integers have no such value}
      - &wide_int64 {words: [wide], except: {dtypes: [int64]}, reason: only int64 holds the number}
  full_like: {family: like}
  zeros_like: {family: like}
  ones_like: {family: like}
  new_full: &fresh {family: factory, args: {self: "values([3], 0, 1)"}, options: {dtype: [float64]}, exclude: [*complex_to_real]}
  new_ones: *fresh
  new_zeros: *fresh
  scalar_tensor: {family: factory, batch: ~, options: {wide: {s: 9007199254740993}}, exclude: [*wide_int64]}
  eye.m: {family: factory, batch: ~, dims: {n: 5, m: 7}}
  eye: {family: factory, batch: ~, dims: {n: [5, 0, past_1024]}}
  arange.start_step:
    family: sequence
    args: {start: 1, end: n + 1, step: 1}
    options:
      step: [3]
      down: {start: 40, end: 2, step: -3}
      fractional: {start: -1.25, end: 3.3, step: 0.3}
      wide: {start: 9007199254740993, end: 9007199254741003}
    errors: {step: {step: 0}}
    exclude:
      - {dtypes: [integral], words: [fractional], reason: integers take no fractional step}
      - *wide_int64
  arange.start: {family: sequence, args: {start: 1, end: n + 1}}
  arange: {family: sequence, args: {end: n}}
  range.step:
    family: sequence
    args: {start: 1, end: n, step: 1}
    options: {step: [3]}
    exclude: [{words: [history], reason: "moved a little, the end is rounded in or out"}]
  linspace:
    family: sequence
    dtypes: [numeric]
    dims: {steps: 35}
    args: {start: 2, end: "pick(is_inexact, 9.5, 2 + most(steps - 1, 0))"}
    options: {down: {start: 70, end: 2}}
    mixes: true
    length: 1
    exclude: [{dtypes: [int16], sizes: [largest], reason: *cannot_count}]
  logspace: {family: sequence, dtypes: [inexact], dims: {steps: 35}, args: {start: -1, end: 2}, options: {base: [2.0]}, steps: 4,
             # No power is near a whole number, to which it is rounded down.
             variants: {whole: {dtypes: [integral], dims: ~, args: {start: 1, end: 5, steps: 5, base: 2.5}, options: {base: ~}}}}
  linspace.Tensor_Tensor: &from_tensors
    family: sequence
    dtypes: [inexact]
    dims: {steps: [35, 0, past_1024]}
    args: {start: "values([], -2, -1)", end: "values([], 1, 2)", dtype: T, device: tested_device}
    mixes: true
    length: 1
    steps: 4
    exclude: [{given: [float64, int64], reason: "the ends are read as numbers, whatever their dtype"}]
  logspace.Tensor_Tensor: *from_tensors
  linspace.Tensor_Scalar: {<<: *from_tensors, dtypes: [int32, int64], dims: ~, args: {start: "full([], 16777217, dtype=T)", end: 16777225, steps: 9, dtype: T, device: tested_device}}
  hann_window: {family: sequence, dtypes: [float32, float64], dims: {window_length: 35}, mixes: true, length: 1}
  tril_indices: {family: index_pairs}
  triu_indices: {family: index_pairs}
