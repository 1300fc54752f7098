# Decompositions and solvers. Their matrices are well conditioned and hold no special values, whose
# effect LAPACK leaves open. Where signs, phases or order are free, a reconstruction is compared.
families:
  lapack:
    dtypes: [float32, float64, complex64, complex128]
    batch: [[2, 0, past_65536]]
    ranks: [0, 4]
    dims: {n: [5, 0, past_512]}
    let:
      m: n
      # Its spectral norm is about a half.
      noise: "values([..., m, n], -1, 1) / (3 * sqrt(scalar_tensor(most(most(m, n), 1))))"
      # Each column has one large entry, so pivoting is needed and has one right answer.
      shuffled: "cast(unsqueeze(argsort(values([..., m], 0, 1, dtype=float64), -1), -1) == arange(n))"
      general: shuffled + noise
      dominant: "eye.m(m, n, dtype=T) * 1.5 + noise"
      definite: (dominant + mH(dominant)) / 2
      singular: "general * cast(arange(n) != 2)"
      plain: "values([..., m, n], -4, 4)"
      above: "unsqueeze(arange(n), -1) < arange(n)"
    mixes: true
    length: most(m, n)
    # Elimination passes over each entry several times.
    steps: 2
    slowness: 8
    differentiable: true
    scales: [self, A, B, b]
    exclude:
      - {words: [calls=128], reason: too slow}
      - {words: [dims=64, dims=65], except: {dtypes: [float32], words: [dims=64]},
         reason: "64 matrices of 64 rows are slow, and one dtype shows the aligned kernels"}
      - {dims: [d0], sizes: [past_32768], reason: too slow}
      - {backward: true, dims: [d0], sizes: [past_65536], reason: too slow}
      - {dtypes: [complex128], dims: [d0], sizes: [past_65536], reason: too slow}
      - {words: [rank=4], operands: [out], given: [channels_last], cpu_wrong: true, reason: the CPU's triu writes out of bounds there}
      - {given: [nan, inf], reason: LAPACK leaves their effect open}
      - operands: [A, self]
        given: [denormal]
        except:
          - {ops: [linalg_lu*, linalg_qr, _linalg_eigh, _linalg_svd], operands: [A]}
          - {ops: [geqrf, "*cholesky_solve*", triangular_solve], operands: [self]}
        reason: the reciprocal of such a pivot overflows
  # The sweeps of an iterative method each round again, and take long on a large matrix.
  spectral:
    family: lapack
    dims: {n: [5, 0, past_64]}
    steps: 8
    exclude:
      - {words: [dims=64], reason: too slow}
      - {backward: true, dims: [d0], sizes: [past_1024], reason: too slow}
  rectangular:
    family: lapack
    dims: {m: [7, 0, past_1024], n: [5, 0, past_1024]}
    let: {m: ~, k: "least(m, n)"}
  solver:
    family: lapack
    dims: {n: [5, 0, past_512], columns: [3, 0, past_1024]}
    let: {left: true, sides: "values(pick(left, [..., n, columns], [..., columns, n]), -4, 4)"}
  by_lu:
    family: lapack
    exclude:
      - &lu_hangs {dims: [n], sizes: [past_512], cpu_wrong: true,
         reason: "after set_num_threads, the CPU's LU of several large matrices at once gives wrong pivots, or hangs"}
    variants: &single {single: {batch: [[1, 1, 1]], only: {dims: [n], sizes: [past_512], reason: the variant is for one large matrix}}}
  sided_solver: {family: solver, let: {left: ~}, args: {B: sides}, errors: {shape: {B: [..., n + 1, columns]}}}
  lu_solver: {family: sided_solver, exclude: [*lu_hangs], variants: *single}
  cholesky_solver:
    family: solver
    let: {factor: "linalg_cholesky_ex(definite, upper=upper)[0]"}
    args: {self: "values([..., n, columns], -4, 4)", upper: false}
  reflectors:
    family: lapack
    spreads: true
    dims: {n: [5, 0, past_64], extra: [2, 0, past_512]}
    let: {m: n + extra, reflected: geqrf(plain)}

ops:
  linalg_cholesky_ex:
    family: lapack
    let: {indefinite: false}
    args: {self: definite}
    options:
      other_triangle: {self: "masked_fill(definite, pick(upper, mT(above), above), 7)"}
      indefinite: {indefinite: true, self: "definite - diag(cast(arange(n) == 2)) * 9"}
    errors: {shape: {self: [..., n, n + 1]}, indefinite: {check_errors: true, self: definite * -1}}
    compare: ["pick(indefinite, None, out[0])", "out[1]"]
    exclude:
      - {backward: true, words: [indefinite], reason: there is no factor to differentiate}
      - {words: [check_errors=true], with: [indefinite], reason: that is error=indefinite}
  cholesky: {family: lapack, torch: "<2.10", args: {self: definite}}
  cholesky_inverse:
    family: lapack
    exclude: [{operands: [self], given: [huge], reason: "the inverse squares the factor's reciprocal, which vanishes"}]
    args: {self: "linalg_cholesky_ex(definite, upper=upper)[0]"}
    errors: {shape: {self: [..., n, n + 1]}}
  cholesky_solve: {family: cholesky_solver, args: {input2: factor}, errors: {shape: {self: [..., n + 1, columns]}}}
  _cholesky_solve_helper: {family: cholesky_solver, args: {A: factor}, differentiable: false}

  _linalg_check_errors:
    dtypes: [int32]
    oracle: exact
    dims: {count: [5, 1, past_1024]}
    args: {info: "zeros([count], dtype=T)", api_name: "'linalg.inv'", is_matrix: false}
    options: {is_matrix: []}
    errors: {last: {info: "cast(arange(count) == count - 1)"}}
    exclude: [{given: [strided], reason: it is only given fresh codes}]
  linalg_inv_ex:
    family: by_lu
    let: {is_singular: false}
    args: {A: general}
    options: {singular: {is_singular: true, A: singular}}
    errors: {shape: {A: [..., n, n + 1]}, singular: {check_errors: true, A: singular}}
    compare: ["pick(is_singular, None, out[0])", "pick(is_singular, out[1] > 0, out[1])"] # which pivot is zero depends on the method
    exclude:
      - &singular {backward: true, words: [singular], reason: a singular matrix has no gradient}
      - {words: [check_errors=true], with: [singular], reason: that is error=singular}
  # The factors that these three also return may be those of the transpose.
  _linalg_det:
    family: by_lu
    args: {A: general}
    options: {singular: {A: singular}}
    errors: {shape: {A: [..., n, n + 1]}}
    compare: ["out[0]"]
    differentiated: [0]
    length: n * n
    exclude:
      - *singular
      - {operands: [A], given: [huge], reason: the determinant overflows}
  _linalg_slogdet:
    family: by_lu
    args: {A: general * 2}
    options: {singular: {A: singular}}
    errors: {shape: {A: [..., n, n + 1]}}
    compare: ["out[0]", "out[1]"]
    differentiated: [1]
    length: n * n
    exclude: [*singular]
  _linalg_solve_ex:
    family: lu_solver
    args: {A: general}
    options: {vector: {B: [..., n]}, shared: {B: [1, n, columns]}}
    errors: {singular: {check_errors: true, A: singular}}
    compare: ["out[0]", "out[3]"]
    differentiated: [0]
    exclude: [{words: [left=false], with: [vector, shared], reason: these are right-hand sides for the left}]

  # The CPU always pivots.
  linalg_lu_factor_ex: {family: rectangular, args: {A: general}, options: {pivot: []}, differentiated: [0]}
  linalg_lu: {family: rectangular, args: {A: general}, options: {pivot: []}, differentiated: [1, 2]}
  lu_unpack:
    family: rectangular
    scales: [LU_data]
    spreads: true
    let: {factors: linalg_lu_factor_ex(general)}
    args: {LU_data: "factors[0]", LU_pivots: "factors[1]"}
    errors: {shape: {LU_pivots: "ones([..., k + 1], dtype=int32)"}}
    differentiated: [1, 2]
    exclude: [{backward: true, words: [unpack_data=false], reason: no result then has a gradient}]
  linalg_lu_solve:
    family: lu_solver
    let: {factors: linalg_lu_factor_ex(general)}
    args: {LU: "factors[0]", pivots: "factors[1]"}
    options: {right_adjoint: {left: false, adjoint: true}}
  linalg_ldl_factor_ex:
    family: lapack
    batch: &one_at_a_time [[2, 0, past_64]] # a device's library may take milliseconds for each matrix
    args: {self: "pick(hermitian, definite, (dominant + mT(dominant)) / 2)"}
    compare: ["tril(out[0])", "out[1]", "out[2]"]
    differentiable: false
  linalg_ldl_solve:
    family: solver
    batch: [[2, 0, past_1024]]
    let:
      # Zeros on the diagonal force pivots of two rows.
      symmetric: "flip(eye(n, dtype=T), [0]) + (noise + pick(hermitian, mH(noise), mT(noise))) / 2"
      factors: "linalg_ldl_factor_ex(symmetric, hermitian=hermitian)"
    args: {LD: "factors[0]", pivots: "factors[1]", B: sides}
    differentiable: false
  linalg_solve_triangular:
    family: sided_solver
    args: {self: dominant, upper: false}
    spreads: true
    options:
      right_upper: {left: false, upper: true}
      ignored_nan: {self: "masked_fill(dominant, above, nan)"}
      shared: {B: [n, columns]}
    exclude: [{words: [left=false, right_upper], with: [shared], reason: that is a right-hand side for the left}]
  triangular_solve:
    family: solver
    args: {self: "values([..., n, columns], -4, 4)", A: dominant}
    spreads: true
    errors: {shape: {self: [..., n + 1, columns]}}
    options: {ignored_nan: {A: "masked_fill(dominant, mT(above), nan)"}}
    differentiated: [0]

  # The gradient of a QR decomposition depends on its signs.
  linalg_qr:
    family: rectangular
    let: {has_q: "mode != 'r'"}
    args: {A: "values([..., m, n], -4, 4)"}
    options: {mode: ["'complete'", "'r'"]}
    errors: {mode: {mode: "'thin'"}}
    compare: ["pick(has_q, out[0] @ out[1], mH(out[1]) @ out[1])", "pick(has_q, mH(out[0]) @ out[0] + 1, None)"]
    holds: ["out[1] == triu(out[1])"]
    differentiable: false
    steps: 4
  geqrf:
    family: rectangular
    args: {self: "values([..., m, n], -4, 4)"}
    compare: ["linalg_householder_product(narrow(out[0], -1, 0, k), out[1]) @ triu(narrow(out[0], -2, 0, k))"]
    differentiable: false
    steps: 4
  linalg_householder_product:
    family: reflectors
    scales: [input]
    args: {input: "reflected[0]", tau: "reflected[1]"}
    options:
      fewer: {tau: "narrow(reflected[1], -1, 0, 2)"}
      ignored_nan: {input: &above_reflectors "masked_fill(reflected[0], unsqueeze(arange(m), -1) < arange(n), nan)"}
    errors: {shape: {tau: [..., n + 1]}}
    exclude:
      - &reflector_passes {backward: true, dims: [d0], sizes: [past_1024],
         reason: the gradient takes one pass over the matrix for each reflector}
      - {operands: [input], given: [huge], reason: products of the reflectors overflow}
      - &nan_gradient {backward: true, words: [ignored_nan], reason: the gradient's formula reads the ignored entries}
  ormqr:
    family: reflectors
    dims: {n: [5, 0, past_64], extra: [2, 0, past_512], columns: [3, 0, past_1024]}
    scales: [input3]
    args: {self: "reflected[0]", input2: "reflected[1]", input3: "values(pick(left, [..., m, columns], [..., columns, m]), -4, 4)"}
    options: {right_transposed: {left: false, transpose: true}, ignored_nan: {self: *above_reflectors}}
    errors: {shape: {input3: [..., m + 1, columns]}}
    exclude: [*reflector_passes, *nan_gradient]
  # gels is the one driver that every backend has.
  linalg_lstsq:
    family: reflectors
    dims: {n: [5, 1, past_64], extra: [2, 1, past_512], columns: [3, 1, past_1024]}
    spreads: false
    args: {self: general, b: "values([..., m, columns], -4, 4)", driver: "'gels'"}
    options: {wide: {self: mT(general), b: [..., n, columns]}, driver: [None], no_rows: {self: [..., 0, n], b: [..., 0, columns]}}
    errors: {shape: {b: [..., m + 1, columns]}}
    compare: ["out[0]", "pick(driver == None, None, out[1])"]
    differentiated: [0]
    steps: 4

  _linalg_eigh:
    family: spectral
    let: {hermitian: (plain + mH(plain)) / 2}
    args: {A: hermitian}
    options:
      other_triangle: {A: "masked_fill(hermitian, above, 7)"}
      upper: {UPLO: "'U'", A: "masked_fill(hermitian, mT(above), 7)"}
    errors: {shape: {A: [..., n, n + 1]}}
    compare:
      - out[0]
      - pick(compute_v, (out[1] * unsqueeze(out[0], -2)) @ mH(out[1]), None)
      - pick(compute_v, mH(out[1]) @ out[1] + 1, None)
    differentiated: [0]
    exclude:
      - {backward: true, words: [compute_v=false], reason: the gradient needs the eigenvectors}
      - {words: [twice], reason: "the gradient has a constant norm, so only rounding errors are left"}
  # The eigenvalues come in any order, and so does their gradient. A residual is compared against
  # the size of the matrix.
  linalg_eig:
    family: spectral
    makes_complex: true
    batch: *one_at_a_time
    args: {self: "values([..., n, n], -4, 4)"}
    errors: {shape: {self: [..., n, n + 1]}}
    compare:
      - sort(real(out[0]))[0]
      - sort(imag(out[0]))[0] + 4
      - type_as(self, out[1]) @ out[1] - out[1] * unsqueeze(out[0], -2) + 4
      - linalg_vector_norm(out[1], 2, [-2])
    differentiable: false
    exclude: [&offset_scale {operands: [self], given: [far, huge], reason: the comparison's offset is for a matrix of ordinary size}]
  _linalg_eigvals: &eigenvalues
    family: spectral
    makes_complex: true
    batch: *one_at_a_time
    args: {self: "values([..., n, n], -4, 4)"}
    compare: ["sort(real(out[0]))[0]", "sort(imag(out[0]))[0] + 4"]
    differentiable: false
    exclude: [*offset_scale]
  linalg_eigvals: *eigenvalues
  _linalg_svd:
    family: spectral
    dims: {m: [7, 0, past_1024], n: [5, 0, past_1024]}
    let: {m: ~, k: "least(m, n)"}
    args: {A: "values([..., m, n], -4, 4)"}
    options: {wide_full: {full_matrices: true, A: [..., n, m]}}
    compare:
      - out[1]
      - pick(compute_uv, (narrow(out[0], -1, 0, k) * unsqueeze(out[1], -2)) @ narrow(out[2], -2, 0, k), None)
      - pick(compute_uv, mH(out[0]) @ out[0] + 1, None)
      - pick(compute_uv, out[2] @ mH(out[2]) + 1, None)
    differentiated: [1]
    exclude:
      - {backward: true, words: [compute_uv=false], reason: the gradient needs the singular vectors}
      - {words: [twice], reason: "the gradient has a constant norm, so only rounding errors are left"}
  linalg_pinv.atol_rtol_tensor:
    family: spectral
    dims: {m: [7, 0, past_1024], n: [5, 0, past_1024]}
    let: {m: ~}
    args: {self: general}
    options:
      hermitian: {hermitian: true, m: n, self: definite}
      atol: {atol: "scalar_tensor(0.05, dtype=real_T)", self: singular + noise / 100}
      rtol: {rtol: "scalar_tensor(0.05, dtype=real_T)", self: singular + noise / 100}
    differentiable: [self]
  linalg_polar: {family: spectral, dims: {n: [5, 0, past_64], extra: [2, 0, past_64]}, let: {m: n + extra}, args: {A: general}, differentiable: false}
  linalg_matrix_sqrth: {family: spectral, args: {self: definite}}
  # The norm chooses the degree of the polynomial, and how often it is squared. The CPU takes the
  # reduced types too, but has no thresholds for them, and returns infinities.
  linalg_matrix_exp:
    family: spectral
    scales: [self]
    spreads: true
    exclude: [{operands: [self], given: [far, huge], reason: the result overflows}]
    args: {self: noise * 3}
    options: {small: {self: noise / 100}, large: {self: noise * 20}}
    errors: {shape: {self: [..., n, n + 1]}}
