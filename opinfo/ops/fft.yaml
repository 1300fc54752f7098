# Fourier transforms. A length's factors choose the algorithm: 12 is smooth, 64 a power of two, and
# 67, 1091 and 4163 have large prime factors.
families:
  fourier:
    family: summing
    batch: [[3, 1], [5, 1]]
    ranks: [0, 5]
    dims: {n: [12, 1]}
    args: {self: [..., n], dim: [rank], normalization: 0}
    options: {normalization: [1, 2], outer: {dim: [0]}, plane: {dim: [1, 2]}, apart: {dim: [0, 2]}, volume: {dim: [0, 1, 2]}}
    # The public functions check dim before they call these.
    errors: {dim: ~}
    length: n
    # A prime length is done as a convolution: three transforms.
    steps: 3
    spreads: true
    exclude: [{given: [nan, inf], reason: how far they spread depends on the algorithm}]

ops:
  _fft_c2c: {family: fourier, dtypes: [complex64, complex128], args: {forward: true}}
  _fft_r2c: {family: fourier, dtypes: [float32, float64], makes_complex: true, args: {onesided: true}, options: {full_plane: {onesided: false, dim: [1, 2]}}}
  # Only the spectrum of a real signal has one right answer.
  _fft_c2r:
    family: fourier
    dtypes: [complex64, complex128]
    let: {signal: "values([..., n], dtype=real_T)"}
    args: {self: "_fft_r2c(signal, dim, 1, True)", last_dim_size: "shape(signal)[dim[-1]]"}
