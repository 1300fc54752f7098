/* Products with a sparse operand. The reference is the dense op, on the same values. */
#include <math.h>
#include <stdlib.h>

#include "suites/core/operands.h"

/* A matrix on the host, dense, and on the device, in the scenario's form. */
typedef struct operand {
  dg_tensor *host, *device;
} operand;

typedef struct sizes {
  int64_t m, k, n;
} sizes;

static bool is_set(dg_test *t, const char *key, const char *value) {
  return dg_equal(dg_setting_of(t, key), value);
}

/* Even, for blocks of two. */
static sizes sizes_of(dg_test *t) {
  if (is_set(t, "shape", "large")) return (sizes){130, 258, 66};
  if (is_set(t, "shape", "long")) return (sizes){4, 32836, 2};
  return (sizes){6, 8, is_set(t, "shape", "column") ? 1 : 4};
}

static dg_tensor *in_dtype(dg_test *t, dg_tensor *x) {
  return DG_OP(t, "to.dtype", x, DG_DTYPE(dg_test_dtype(t)));
}

/* Small whole numbers, whose sums are exact in any order. */
static dg_tensor *whole(dg_test *t, dg_arg shape) {
  dg_tensor *parts[2];
  for (int i = 0; i < 2; i++) parts[i] = DG_OP(t, "round", dg_random_as(t, DG_FLOAT32, shape));
  const bool is_complex = dg_dtype_table[t->dtype].kind == DG_KIND_COMPLEX;
  return in_dtype(t, is_complex ? DG_OP(t, "complex", parts[0], parts[1]) : parts[0]);
}

static operand dense(dg_test *t, int64_t rows, int64_t columns) {
  if (!is_set(t, "dense", "transposed")) {
    dg_tensor *host = whole(t, DG_SHAPE(rows, columns));
    return (operand){host, dg_to_device(t, host)};
  }
  dg_tensor *host = whole(t, DG_SHAPE(columns, rows));
  return (operand){dg_transposed(t, host), dg_transposed(t, dg_to_device(t, host))};
}

/* Each value is stored twice, as 2x and -x, and out of order. */
static dg_tensor *uncoalesced(dg_test *t, dg_tensor *host, dg_arg shape) {
  dg_tensor *coo = DG_OP(t, "to_sparse", host);
  dg_tensor *places = DG_OP(t, "_indices", coo), *values = DG_OP(t, "_values", coo);
  places = DG_OP(t, "cat", DG_LIST(DG_OP(t, "flip", places, DG_SHAPE(1)), places), 1);
  values = DG_OP(t, "cat",
                 DG_LIST(DG_OP(t, "mul.Scalar", DG_OP(t, "flip", values, DG_SHAPE(0)), 2),
                         DG_OP(t, "neg", values)));
  return DG_OP(t, "_sparse_coo_tensor_unsafe", places, values, shape,
               DG_NAMED("dtype", DG_DTYPE(dg_test_dtype(t))), DG_NAMED("layout", "sparse_coo"));
}

static dg_tensor *with_narrow_indices(dg_test *t, dg_tensor *host, dg_arg shape) {
  dg_tensor *csr = DG_OP(t, "to_sparse_csr", host);
  return DG_OP(t, "_sparse_compressed_tensor_unsafe",
               DG_OP(t, "to.dtype", DG_OP(t, "crow_indices", csr), DG_DTYPE("int32")),
               DG_OP(t, "to.dtype", DG_OP(t, "col_indices", csr), DG_DTYPE("int32")),
               DG_OP(t, "values", csr), shape, DG_NAMED("dtype", DG_DTYPE(dg_test_dtype(t))),
               DG_NAMED("layout", "sparse_csr"));
}

/* About a third of it is stored, and nothing of its second row. */
static operand sparse(dg_test *t, dg_arg shape) {
  const double least = is_set(t, "fill", "empty") ? 5 : 1;
  dg_tensor *kept = DG_OP(t, "gt.Scalar", dg_random_as(t, DG_FLOAT32, shape), least);
  DG_CALL(t, "zero_", DG_OP(t, "select.int", kept, -2, 1));
  dg_tensor *host = DG_OP(t, "mul", whole(t, shape), kept);
  dg_tensor *stored = is_set(t, "layout", "uncoalesced") ? uncoalesced(t, host, shape)
                      : is_set(t, "layout", "csr32")     ? with_narrow_indices(t, host, shape)
                      : is_set(t, "layout", "csr")       ? DG_OP(t, "to_sparse_csr", host)
                      : is_set(t, "layout", "csc")       ? DG_OP(t, "to_sparse_csc", host)
                      : is_set(t, "layout", "bsr") ? DG_OP(t, "to_sparse_bsr", host, DG_SHAPE(2, 2))
                                                   : DG_OP(t, "to_sparse", host);
  return (operand){host, DG_OP(t, "_to_copy", stored, DG_NAMED("device", DG_DEVICE))};
}

static dg_arg scale(dg_test *t, const char *name) {
  const char *text = dg_setting_of(t, name);
  return DG_NAMED(name, *text ? strtod(text, NULL) : 1.0);
}

/* What a product is added to. With `self=nan`, a zero beta has to keep it out of the result. */
static operand addend(dg_test *t, dg_arg shape) {
  dg_tensor *host =
      whole(t, is_set(t, "self", "row") ? DG_SHAPE(dg_item(shape, 1).integer) : shape);
  if (is_set(t, "self", "nan")) DG_CALL(t, "fill_.Scalar", host, NAN);
  return (operand){host, dg_to_device(t, host)};
}

#define SPARSE \
  DG_DTYPES("float32", "float64", "complex64"), DG_REQUIRES("sparse"), DG_DEPTH("standard")
#define COO(more) "layout=coo" more, "layout=uncoalesced" more
#define CSR(more) "layout=csr" more, "layout=csr32" more
#define COMMON(more) COO(more), CSR(more)
#define EVERY(more) COMMON(more), "layout=csc" more, "layout=bsr" more
#define SHAPES(layouts) \
  layouts(""), layouts(",fill=empty"), layouts(",shape=large"), layouts(",shape=long")
#define SCALES(layouts)                                                      \
  layouts(",beta=0.5"), layouts(",alpha=-2"), layouts(",beta=-3,alpha=0.5"), \
      layouts(",beta=0,self=nan"), layouts(",beta=0.5,fill=empty")

DG_TEST(core, has_sparse, DG_REQUIRES("sparse"), DG_DEPTH("standard")) {
  dg_tensor *host = DG_OP(t, "to_sparse", dg_random(t, DG_SHAPE(5, 7)));
  DG_EXPECT(t, dg_is_on(t, DG_OP(t, "_to_copy", host, DG_NAMED("device", DG_DEVICE)), DG_DEVICE));
}

DG_TEST(core, sparse_to_dense, SPARSE, DG_SCENARIOS(SHAPES(EVERY))) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(size.m, size.k));
  DG_EXPECT_CLOSE(t, a.device, a.host);
  DG_EXPECT_CLOSE(t, DG_OP(t, "to_dense", a.device), a.host);
  if (!is_set(t, "layout", "uncoalesced")) return;
  dg_tensor *once = DG_OP(t, "coalesce", a.device);
  DG_EXPECT_EQUAL(t, DG_OP(t, "indices", once), DG_OP(t, "indices", DG_OP(t, "to_sparse", a.host)));
  DG_EXPECT_CLOSE(t, once, a.host);
}

DG_TEST(core, sparse_mm, SPARSE,
        DG_SCENARIOS(SHAPES(EVERY), EVERY(",dense=transposed"), EVERY(",shape=column"))) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(size.m, size.k)), b = dense(t, size.k, size.n);
  DG_EXPECT_CLOSE(t, DG_OP(t, "mm", a.device, b.device), DG_OP(t, "mm", a.host, b.host));
}

DG_TEST(core, sparse_mm_from_right, SPARSE,
        DG_SCENARIOS(SHAPES(COMMON), "layout=csc", COMMON(",dense=transposed"))) {
  const sizes size = sizes_of(t);
  const operand a = dense(t, size.m, size.k), b = sparse(t, DG_SHAPE(size.k, size.n));
  DG_EXPECT_CLOSE(t, DG_OP(t, "mm", a.device, b.device), DG_OP(t, "mm", a.host, b.host));
}

DG_TEST(core, sparse_mm_of_two, SPARSE, DG_SCENARIOS(SHAPES(COMMON))) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(size.m, size.k)), b = sparse(t, DG_SHAPE(size.k, size.n));
  DG_EXPECT_CLOSE(t, DG_OP(t, "_sparse_mm", a.device, b.device), DG_OP(t, "mm", a.host, b.host));
}

/* torch.addmm, and then torch.sparse.addmm. */
DG_TEST(core, sparse_addmm, SPARSE,
        DG_SCENARIOS(EVERY(""), SCALES(EVERY), COMMON(",beta=0.5,self=row"),
                     COMMON(",beta=0.5,dense=transposed"), COMMON(",beta=0.5,shape=large"))) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(size.m, size.k)), b = dense(t, size.k, size.n);
  const operand c = addend(t, DG_SHAPE(size.m, size.n));
  const dg_arg beta = scale(t, "beta"), alpha = scale(t, "alpha");
  dg_tensor *expected = DG_OP(t, "addmm", c.host, a.host, b.host, beta, alpha);
  DG_EXPECT_CLOSE(t, DG_OP(t, "addmm", c.device, a.device, b.device, beta, alpha), expected);
  DG_EXPECT_CLOSE(t, DG_OP(t, "_sparse_addmm", c.device, a.device, b.device, beta, alpha),
                  expected);
  DG_EXPECT_EQUAL(t, c.device, c.host);
}

DG_TEST(core, sparse_mv, SPARSE, DG_SCENARIOS(SHAPES(COMMON), "layout=bsr")) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(size.m, size.k));
  dg_tensor *vector = whole(t, DG_SHAPE(size.k));
  DG_EXPECT_CLOSE(t, DG_OP(t, "mv", a.device, dg_to_device(t, vector)),
                  DG_OP(t, "mv", a.host, vector));
}

DG_TEST(core, sparse_addmv, SPARSE, DG_SCENARIOS(SCALES(CSR))) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(size.m, size.k)), c = addend(t, DG_SHAPE(size.m));
  const dg_arg beta = scale(t, "beta"), alpha = scale(t, "alpha");
  dg_tensor *vector = whole(t, DG_SHAPE(size.k));
  DG_EXPECT_CLOSE(t, DG_OP(t, "addmv", c.device, a.device, dg_to_device(t, vector), beta, alpha),
                  DG_OP(t, "addmv", c.host, a.host, vector, beta, alpha));
}

DG_TEST(core, sparse_bmm, DG_DTYPES("float32", "float64"), DG_REQUIRES("sparse"),
        DG_DEPTH("standard"), DG_SCENARIOS(SHAPES(COO))) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(3, size.m, size.k));
  dg_tensor *b = whole(t, DG_SHAPE(3, size.k, size.n));
  DG_EXPECT_CLOSE(t, DG_OP(t, "bmm", a.device, dg_to_device(t, b)), DG_OP(t, "bmm", a.host, b));
}

DG_TEST(core, sparse_sampled_addmm, SPARSE,
        DG_SCENARIOS(SHAPES(CSR), CSR(",beta=-3,alpha=0.5"), CSR(",beta=0"),
                     CSR(",dense=transposed"))) {
  const sizes size = sizes_of(t);
  const operand a = dense(t, size.m, size.k), b = dense(t, size.k, size.n);
  const operand c = sparse(t, DG_SHAPE(size.m, size.n));
  const dg_arg beta = scale(t, "beta"), alpha = scale(t, "alpha");
  dg_tensor *everywhere = DG_OP(t, "addmm", c.host, a.host, b.host, beta, alpha);
  DG_EXPECT_CLOSE(t, DG_OP(t, "sparse_sampled_addmm", c.device, a.device, b.device, beta, alpha),
                  DG_OP(t, "mul", everywhere, DG_OP(t, "ne.Scalar", c.host, 0)));
}

/* The sparse operand's gradient has values only where the operand has. */
DG_TEST(core, sparse_mm_gradients, SPARSE,
        DG_SCENARIOS("layout=coo", "layout=csr", "layout=coo,shape=large",
                     "layout=csr,shape=large")) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(size.m, size.k)), b = dense(t, size.k, size.n);
  const operand incoming = dense(t, size.m, size.n);
  dg_tensor *product = DG_OP(t, "_sparse_mm", DG_OP(t, "requires_grad_", a.device),
                             DG_OP(t, "requires_grad_", b.device));
  DG_EXPECT_CLOSE(t, dg_gradient(t, product, incoming.device, b.device),
                  DG_OP(t, "mm", DG_OP(t, "mH", a.host), incoming.host));
  dg_tensor *everywhere = DG_OP(t, "mm", incoming.host, DG_OP(t, "mH", b.host));
  DG_EXPECT_CLOSE(t, dg_gradient(t, product, incoming.device, a.device),
                  DG_OP(t, "mul", everywhere, DG_OP(t, "ne.Scalar", a.host, 0)));
}

DG_TEST(core, sparse_add_and_mul, SPARSE,
        DG_SCENARIOS(SHAPES(COO), "layout=csr", "layout=csr,shape=large")) {
  const sizes size = sizes_of(t);
  const operand a = sparse(t, DG_SHAPE(size.m, size.k)), b = sparse(t, DG_SHAPE(size.m, size.k));
  const operand c = dense(t, size.m, size.k);
  const dg_arg alpha = DG_NAMED("alpha", -2);
  DG_EXPECT_CLOSE(t, DG_OP(t, "add", a.device, b.device, alpha),
                  DG_OP(t, "add", a.host, b.host, alpha));
  DG_EXPECT_CLOSE(t, DG_OP(t, "add", c.device, b.device, alpha),
                  DG_OP(t, "add", c.host, b.host, alpha));
  DG_EXPECT_CLOSE(t, DG_OP(t, "mul", a.device, b.device), DG_OP(t, "mul", a.host, b.host));
  DG_EXPECT_CLOSE(t, DG_OP(t, "mul", a.device, c.device), DG_OP(t, "mul", a.host, c.host));
}
