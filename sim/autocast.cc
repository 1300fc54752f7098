// Autocast: products run in the low precision, ops that need range run in float32, and ops that
// cannot mix dtypes run in the widest of theirs.
#include <torch/library.h>

#include "sim/device.h"
#include "sim/kernel.h"
#include "sim/registration.h"

// Declared here because ATen/autocast_mode.h includes every operator's header.
namespace at::autocast {
TORCH_API at::ScalarType get_autocast_dtype(at::DeviceType device_type);
TORCH_API Tensor cached_cast(at::ScalarType to_type, const Tensor &arg,
                             c10::DeviceType device_type);
}  // namespace at::autocast

namespace sim {
namespace {

constexpr auto kAutocastKey = c10::DispatchKey::AutocastPrivateUse1;

enum class Policy : uint8_t { kNone, kLow, kFloat, kWidest };

Policy policy_of(const Op &op) {
  // clang-format off
  if (op.base_is({"_convolution", "addbmm", "addmm", "addmv", "addr", "baddbmm", "bmm",
                  "chain_matmul", "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d",
                  "conv_transpose2d", "conv_transpose3d", "convolution", "einsum", "gru_cell",
                  "linalg_multi_dot", "linalg_vecdot", "linear", "lstm_cell", "matmul", "mm", "mv",
                  "prelu", "rnn_relu_cell", "rnn_tanh_cell", "scaled_dot_product_attention"})) {
    return Policy::kLow;
  }
  if (op.base_is({"acos", "asin", "binary_cross_entropy", "binary_cross_entropy_with_logits",
                  "cdist", "cosh", "cosine_embedding_loss", "cosine_similarity", "cumprod",
                  "cumsum", "dist", "erfinv", "exp", "expm1", "group_norm", "hinge_embedding_loss",
                  "huber_loss", "kl_div", "l1_loss", "layer_norm", "linalg_vector_norm", "log",
                  "log10", "log1p", "log2", "log_softmax", "logsumexp", "margin_ranking_loss",
                  "mse_loss", "multi_margin_loss", "multilabel_margin_loss", "nll_loss",
                  "nll_loss2d", "norm", "pdist", "poisson_nll_loss", "pow", "prod", "reciprocal",
                  "renorm", "rsqrt", "sinh", "smooth_l1_loss", "soft_margin_loss", "softmax",
                  "softplus", "sum", "tan", "triplet_margin_loss"})) {
    return Policy::kFloat;
  }
  if (op.base_is({"addcdiv", "addcmul", "atan2", "bilinear", "cross", "dot", "grid_sampler",
                  "index_put", "scatter_add", "tensordot", "vdot"})) {
    return Policy::kWidest;
  }
  // clang-format on
  return Policy::kNone;
}

at::ScalarType autocast_dtype(Policy policy, Values arguments) {
  bool wide = policy == Policy::kFloat;
  for (const IValue &argument : policy == Policy::kWidest ? arguments : Values()) {
    for_tensors(argument, [&](const Tensor &t) { wide = wide || t.scalar_type() == at::kFloat; });
  }
  return wide ? at::kFloat : at::autocast::get_autocast_dtype(kDevice);
}

void cast_and_call(const Op &op, Policy policy, Stack &stack) {
  const c10::impl::ExcludeDispatchKeyGuard once(kAutocastKey);
  const size_t count = op.arguments().size();
  const Values arguments = torch::jit::last(stack, count);
  const int chosen = op.position("dtype");
  if (chosen < 0 || arguments[chosen].isNone()) {
    const at::ScalarType dtype = autocast_dtype(policy, arguments);
    for (size_t i = 0; i < count; i++) {
      map_tensors(torch::jit::peek(stack, i, count),
                  [&](const Tensor &t) { return at::autocast::cached_cast(dtype, t, kDevice); });
    }
  }
  op.handle.callBoxed(stack);
}

}  // namespace

void register_autocast() {
  if (!c10::Dispatcher::singleton().hasBackendFallbackForDispatchKey(kAutocastKey)) {
    static auto *const library =
        new torch::Library(torch::Library::IMPL, "_", kAutocastKey, __FILE__, __LINE__);
    library->fallback(torch::CppFunction::makeFallthrough());
  }
  for (const Op &op : all_ops()) {
    const Policy policy = policy_of(op);
    if (policy == Policy::kNone || op.handle.schema().is_mutable()) continue;
    register_kernel(op.handle, kAutocastKey,
                    [&op, policy](auto, Stack &stack) { cast_and_call(op, policy, stack); });
  }
}

}  // namespace sim
