// LSTM and GRU call these fused cells on any accelerator. The CPU has none, so sim composes them.
// A cell's workspace holds what its backward needs, side by side.
#include <ATen/ops/cat.h>

#include "sim/registration.h"

namespace sim {
namespace {

bool is_given(const IValue &value) { return value.isTensor() && value.toTensor().defined(); }

Tensor with_bias(const IValue &gates, const IValue &bias) {
  return is_given(bias) ? gates.toTensor().add(bias.toTensor()) : gates.toTensor();
}

Tensor sigmoid_slope(const Tensor &y) { return y.sub(y.square()); }
Tensor tanh_slope(const Tensor &y) { return y.square().neg().add(1); }

// (input_gates, hidden_gates, cx, input_bias, hidden_bias) -> (hy, cy, workspace)
Stack lstm_cell(Stack &in) {
  const auto gates = with_bias(in[0], in[3]).add(with_bias(in[1], in[4])).chunk(4, 1);
  const Tensor input = gates[0].sigmoid();
  const Tensor forget = gates[1].sigmoid();
  const Tensor cell = gates[2].tanh();
  const Tensor output = gates[3].sigmoid();
  const Tensor cy = forget.mul(in[2].toTensor()).addcmul(input, cell);
  return {output.mul(cy.tanh()), cy, at::cat({input, forget, cell, output}, 1)};
}

// (grad_hy, grad_cy, cx, cy, workspace, has_bias) -> (grad_gates, grad_cx, grad_bias)
Stack lstm_cell_backward(Stack &in) {
  const auto gates = in[4].toTensor().chunk(4, 1);
  const Tensor &input = gates[0];
  const Tensor &forget = gates[1];
  const Tensor &cell = gates[2];
  const Tensor &output = gates[3];
  const Tensor squashed = in[3].toTensor().tanh();
  const Tensor grad_h = is_given(in[0]) ? in[0].toTensor() : squashed.new_zeros(squashed.sizes());
  const Tensor grad_c = with_bias(grad_h.mul(output).mul(tanh_slope(squashed)), in[1]);
  const Tensor grad_gates = at::cat(
      {grad_c.mul(cell).mul(sigmoid_slope(input)),
       grad_c.mul(in[2].toTensor()).mul(sigmoid_slope(forget)),
       grad_c.mul(input).mul(tanh_slope(cell)), grad_h.mul(squashed).mul(sigmoid_slope(output))},
      1);
  return {grad_gates, grad_c.mul(forget), in[5].toBool() ? grad_gates.sum(0) : Tensor()};
}

// (input_gates, hidden_gates, hx, input_bias, hidden_bias) -> (hy, workspace)
Stack gru_cell(Stack &in) {
  const auto from_input = with_bias(in[0], in[3]).chunk(3, 1);
  const auto from_hidden = with_bias(in[1], in[4]).chunk(3, 1);
  const Tensor &hx = in[2].toTensor();
  const Tensor reset = from_input[0].add(from_hidden[0]).sigmoid();
  const Tensor update = from_input[1].add(from_hidden[1]).sigmoid();
  const Tensor fresh = from_input[2].addcmul(reset, from_hidden[2]).tanh();
  return {fresh.addcmul(update, hx.sub(fresh)),
          at::cat({reset, update, fresh, hx, from_hidden[2]}, 1)};
}

// (grad_hy, workspace, has_bias) -> the gradients of gru_cell's five arguments
Stack gru_cell_backward(Stack &in) {
  const auto saved = in[1].toTensor().chunk(5, 1);
  const Tensor &reset = saved[0];
  const Tensor &update = saved[1];
  const Tensor &fresh = saved[2];
  const Tensor &grad = in[0].toTensor();
  const Tensor grad_fresh = grad.sub(grad.mul(update)).mul(tanh_slope(fresh));
  const Tensor grad_update = grad.mul(saved[3].sub(fresh)).mul(sigmoid_slope(update));
  const Tensor grad_reset = grad_fresh.mul(saved[4]).mul(sigmoid_slope(reset));
  const Tensor grad_input = at::cat({grad_reset, grad_update, grad_fresh}, 1);
  const Tensor grad_hidden = at::cat({grad_reset, grad_update, grad_fresh.mul(reset)}, 1);
  const bool biased = in[2].toBool();
  return {grad_input, grad_hidden, grad.mul(update), biased ? grad_input.sum(0) : Tensor(),
          biased ? grad_hidden.sum(0) : Tensor()};
}

}  // namespace

void register_rnn_cells() {
  implement("_thnn_fused_lstm_cell", lstm_cell);
  implement("_thnn_fused_lstm_cell_backward_impl", lstm_cell_backward);
  implement("_thnn_fused_gru_cell", gru_cell);
  implement("_thnn_fused_gru_cell_backward", gru_cell_backward);
}

}  // namespace sim
