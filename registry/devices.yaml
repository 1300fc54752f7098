# yaml-language-server: $schema=registry.schema.json
# The shipped profiles. docs/registry.md describes the keys.
# A profile with no `verified` key was written from its vendor's source and has not met hardware.
version: 1

capabilities:
  native: Behaves as the built-in devices do; opens what PyTorch's onlyNativeDevices closes.
  strides: Tensors have real strides and storage offsets.
  storage: Tensors expose a storage that can be measured, shared and resized.
  streams: Work can be queued on streams other than the default one.
  events: Events can be recorded on a stream and waited for.
  autocast: torch.autocast is registered for the device type.
  pinned_memory: Host tensors can be pinned for copies to the device.
  generator: torch.Generator can be made for the device, and its state saved and restored.
  serialization: torch.save and torch.load keep a tensor on the device.
  threads: Several host threads can use the device at once.
  multi_device: One process can use two or more devices of this type.
  large_memory: A tensor can hold more than 2^31 elements.
  sparse: Tensors can have the COO and compressed sparse layouts.
  quantized: Tensors can have the quantised dtypes, such as quint8.
  nested: Nested tensors of the strided layout can be made.
  float8_matmul: Matrices of 8-bit floats can be multiplied with scales.
  float8_fnuz_matmul: So can those of float8_e4m3fnuz and float8_e5m2fnuz.
  cpu_internals: Has the ops that PyTorch writes for the CPU alone, such as its weight packings and test ops.
  inductor: The device is registered as an Inductor backend.
  inductor_cpp: Inductor writes the device's kernels in C++.
  inductor_triton: Inductor writes the device's kernels in Triton.
  fused_optimizers: torch.optim takes fused=True for parameters on the device.
  ranks_2: A process group can have two ranks, where the machine has the devices.
  ranks_3: A process group can have three ranks, where the machine has the devices.
  ranks_4: A process group can have four ranks, where the machine has the devices.
  ranks_share_a_device: Up to workers_per_device ranks of one group can use the same device.
  rooted_collectives: The collective backends have reduce, gather and scatter.
  reduce_scatter: The collective backends have reduce_scatter.
  all_to_all: The collective backends have all_to_all.
  send_recv: The collective backends have send and recv.
  message_matching: recv can select a message by its tag, and take one from any rank.
  reduce_avg: The collective backends have ReduceOp.AVG.
  reduce_bitwise: The collective backends have ReduceOp.BAND, BOR and BXOR.
  uneven_collectives: Collectives that take a list of tensors allow different sizes in it.

devices:
  # Every profile starts from this one, so a profile that says nothing claims all that an ordinary
  # device does, and fails visibly where that is not so.
  defaults:
    abstract: true
    capabilities:
      - native
      - strides
      - storage
      - streams
      - events
      - autocast
      - pinned_memory
      - generator
      - serialization
      - threads
      - fused_optimizers
      - ranks_2
      - ranks_3
      - ranks_4
      - rooted_collectives
      - reduce_scatter
      - all_to_all
      - send_recv
      - reduce_avg
    # Beside torch's own messages and any NotImplementedError.
    missing_messages:
      - is not yet supported on  # Gaudi
      - CPU fallback is disabled  # Ascend
      - has no lowering  # torchax
    dynamo_backends: [eager, aot_eager]
    workers_per_device: 1
    timeout: 120
    startup_timeout: 300

  privateuse1:
    abstract: true

  cpu:
    device_type: cpu
    verified: x86-64 Linux, torch 2.14.1
    autoload: false
    start: fork
    workers_per_device: 16
    capabilities:
      [inherited, -streams, -events, -pinned_memory, large_memory, inductor, inductor_cpp,
       ranks_share_a_device, message_matching, reduce_bitwise, sparse, quantized, nested,
       float8_matmul, float8_fnuz_matmul, cpu_internals]
    dynamo_backends: [eager, aot_eager, inductor]
    distributed_backends: [gloo]
    # docs/modules.md and docs/distributed.md give a reproduction of each of these.
    rules:
      - &fused_optimisers
        match:
          - modules/optim.*,fused,sliced
          - modules/optim.*,fused,scattered
          - modules/optim.*,fused,grad=transposed
        expect: xfail
        error: is wrong
        reason: The CPU's fused optimisers ignore strides.
      - &fused_sgd
        match: modules/optim.SGD/*,fused,*
        dtypes: [reduced]
        torch: "<2.14"
        expect: xfail
        strict: false  # seen in 2.10 and not in 2.14
        error: is wrong
        reason: The CPU's fused SGD updates only the last few 16-bit values.
      - &fused_sgd_op
        match: core/_fused_sgd_*
        dtypes: [reduced]
        torch: "<2.14"
        expect: skip
        reason: The CPU's fused SGD leaves junk in 16-bit momentum, and other junk on each call.
      - &strided_nll_loss
        match:
          - modules/nn.NLLLoss/*/image*,train,transposed
          - modules/nn.NLLLoss/*/image*,train,reversed
          - modules/nn.NLLLoss/*/image*,train,channels_last
          - modules/nn.NLLLoss/*/image*,train,input=channels_last
        expect: xfail
        error: grad_input must be contiguous
        reason: nll_loss2d_backward refuses the gradient that it has itself allocated.
      - &swapped_inputs
        match: dynamo/swap/*/backend=inductor
        expect: xfail
        strict: false
        error: is wrong
        reason: Inductor drops the clone that holds an input's old values.
      - &bad_lowerings
        match: ["dynamo/mkldnn_rnn_layer/*=inductor", "dynamo/_functional_assert_async.msg/*=inductor"]
        expect: xfail
        strict: false
        error: TypeError
        reason: What Inductor makes of this op raises a TypeError.
      - &fractional_pooling
        match: dynamo/fractional_max_pool3d*/backend=inductor
        expect: xfail
        strict: false
        error: is wrong
        reason: Given the same samples, Inductor's kernel finds other maxima than ATen's.
      - &times_one
        match: dynamo/times_one_is_a_copy/*/backend=inductor
        expect: xfail
        strict: false
        error: is wrong
        reason: Inductor returns the input itself for x * 1.
      - &transposed_argmin
        match: dynamo/transposed_argmin/*/backend=inductor
        expect: xfail
        strict: false
        error: is wrong
        reason: Inductor counts the elements of a transposed tensor in the order of its memory.
      - &overhanging_pooling
        match: dynamo/overhanging_pooling/*/training/backend=inductor
        expect: xfail
        strict: false
        error: the gradient of
        reason: Inductor's avg_pool2d_backward divides an overhanging window by its full size.
      - match:
          - distributed/all_reduce/*,layout=sliced/backend=gloo
          - distributed/all_reduce/*,layout=scattered/backend=gloo
          - distributed/reduce/*,layout=sliced/backend=gloo
          - distributed/reduce/*,layout=scattered/backend=gloo
          - distributed/broadcast/*,layout=sliced/backend=gloo
          - distributed/broadcast/*,layout=scattered/backend=gloo
          - distributed/scatter/*,layout=sliced/backend=gloo
          - distributed/scatter/*,layout=scattered/backend=gloo
          - distributed/reduce_scatter/*,layout=sliced/backend=gloo
          - distributed/reduce_scatter/*,layout=scattered/backend=gloo
        expect: xfail
        error: is wrong
        strict: false  # a group of one rank moves nothing
        reason: gloo treats a tensor with gaps as if it were dense.

  sim:
    extends: privateuse1
    device_type: sim
    verified: x86-64 Linux, torch 2.14.1
    import: [devgauge.sim]
    start: fork
    workers_per_device: 16
    visible_devices_env: SIM_VISIBLE_DEVICES
    capabilities:
      [inherited, multi_device, inductor, inductor_cpp, ranks_share_a_device, message_matching,
       reduce_bitwise, uneven_collectives, sparse, float8_matmul, float8_fnuz_matmul]
    dynamo_backends: [eager, aot_eager, inductor, sim_graphs]
    distributed_backends: [simccl]
    rules:
      # sim computes with the CPU's kernels.
      - *fused_optimisers
      - *fused_sgd
      - *swapped_inputs
      - *times_one
      - *transposed_argmin
      - *overhanging_pooling
      - *bad_lowerings
      - *fractional_pooling
      - match: dynamo/bernoulli.p/*/backend=inductor
        expect: xfail
        strict: false
        error: wrong dtype
        reason: Inductor's result is bool, not the input's dtype.
      - match: dynamo/nonzero_static/*/backend=inductor
        expect: xfail
        strict: false
        error: expected size
        reason: sim's result has the CPU's strides, and tracing assumes others.
      - match:
          - dynamo/bag_of_embeddings/*/training/backend=inductor
          - dynamo/embedding_bag.padding_idx/*/backend=inductor
          - dynamo/_embedding_bag/*/backend=inductor
          - dynamo/_embedding_bag_forward_only/*/backend=inductor
        strict: false
        expect: xfail
        error: expected size
        reason: sim's _embedding_bag gives the CPU's bookkeeping shapes, and tracing assumes a GPU's.
      - *fused_sgd_op
      - *strided_nll_loss
      - match: "upstream/test_indexing/*"
        tests:
          - test_cpu_indices
          - test_cuda_broadcast_index_use_deterministic_algorithms
          - test_gather_take_along_dim_cross_device
          - test_index_put_accumulate_non_contiguous
          - test_invalid_device
        expect: run
        reason: "onlyCUDA, but needs only a device that is not the CPU"
      - match: "upstream/test_indexing/*/test_index_put_accumulate_large_tensor"
        expect: skip
        reason: "takes gigabytes of the host's memory, and does not say so with largeTensorTest"

  lazy:
    device_type: lazy
    verified: x86-64 Linux, the TorchScript backend on the CPU, torch 2.14.1
    setup: torch._lazy.ts_backend:init
    synchronize: torch._lazy:mark_step
    start: fork
    workers_per_device: 16
    allow_fallback: true
    capabilities: []
    dynamo_backends: []
    # These cover smoke depth and the ops named in docs/results-lazy.md, which lists the bugs.
    rules:
      # Wrong answers.
      - match:
          - core/pixel_shuffle/*/dense
          - core/pixel_shuffle/*/self=*
          - core/pixel_shuffle.out/*
          - core/pixel_unshuffle/*/backward
        expect: xfail
        error: is wrong
        reason: pixel_shuffle, which is also pixel_unshuffle's gradient, returns unwritten memory
      - match:
          - core/batch_norm/*/dense
          - core/batch_norm/*/input=*
          - core/native_batch_norm/*/dense
          - core/native_batch_norm/*/input=*
          - core/native_batch_norm.out/*
          - core/batch_norm_update_stats*
        expect: xfail
        error: values differ
        reason: the running mean and variance are never updated
      - match:
          - core/_native_batch_norm_legit.out/*
          - core/_batch_norm_with_update.out/*
          - core/rrelu_with_noise.out/*
        expect: xfail
        reason: an op that writes both an input and out= puts its results into the wrong tensors
      - ops: [_amp_foreach_non_finite_check_and_unscale]
        expect: xfail
        error: values differ
        reason: the gradients are left scaled
      - match: [core/native_channel_shuffle/*/dense, core/native_channel_shuffle/*/self=*]
        expect: xfail
        error: shares memory with self
        reason: the result is a view of the input
      - match: core/write_to_view_reaches_base/*/unfold
        expect: xfail
        reason: a write through unfold() zeroes the elements between its windows
      - match:
          - core/trace/uint8/*
          - core/trace/int8/*
          - core/trace/int16/*
          - core/trace/int32/*
          - core/std.correction/complex*
        expect: xfail
        error: has the wrong dtype
        reason: shape inference gives the result another dtype than the op's
      - match: core/native_batch_norm_backward/float64/*
        expect: xfail
        error: expected scalar type Double but found Float
        reason: shape inference makes float32 of what batch norm saves without running statistics, and of its parameters' gradients
      - match: core/tri?_indices/*
        expect: xfail
        error: is not on the device
        reason: the result is left on the CPU
      - match:
          - core/add.out/float32/out=int64
          - core/mul.out/float32/out=int64
          - "core/div.out*/float32/*out=int64"
          - core/mul_.Tensor/float32/self=int64
          - core/add_.Tensor/float32/other=complex*
          - core/mul_.Tensor/float32/other=complex*
        expect: xfail
        error: no error was raised
        reason: a result is cast to a destination that cannot hold its kind of number
      # Crashes and exceptions.
      - match:
          - core/convolution/*/error=stride
          - "core/convolution/*/?d,error=stride"
          - "core/convolution/*/grouped,error=stride"
          - "core/convolution/*/depthwise,error=stride"
        expect: xfail
        reason: shape inference divides by a stride of 0, which kills the process
      - match: core/convolution/*/*backward,bias=None
        expect: xfail
        error: shapes.size() == 3
        reason: the gradient's shape inference fails an assertion when there is no bias
      - ops: [download_dense, download_cast, download_large, copy_broadcasts]
        expect: xfail
        error: mutating a non-functional tensor with a functional tensor
        reason: cpu_tensor.copy_(lazy_tensor) fails an internal assertion
      - match: core/write_to_*/split
        expect: xfail
        reason: after a write, a piece of split() is rebuilt on the CPU and left there
      - match:
          - core/xlogy.Scalar_Self/*
          - core/xlogy.OutScalar_Self/*/out=transposed
          - core/bitwise_xor.Scalar_Tensor*
          - core/_histogramdd_bin_edges*
          - core/tri?_indices.out/*
          - core/split_with_sizes_copy*
          - core/unbind_copy*
        expect: xfail
        reason: the result says that it is on the CPU, and cannot be read
      - ops: [lstm, gru]
        expect: xfail
        error: Input tensor is not a lazy tensor
        reason: a CPU tensor appears among the cell's intermediate results
      - match: [core/_fused_adam_/*, core/_fused_adamw_/*]
        expect: xfail
        error: mutating a non-functional tensor with a functional tensor
        reason: functionalization's own assertion fails
      - match: [core/_fused_adam*.tensor_lr/*, core/_fused_adagrad_*, core/_fused_sgd_*]
        expect: xfail
        error: no fake impl or Meta kernel
        reason: functionalization checks a write on meta tensors, and these ops have no meta kernel
      - match: [core/empty.out/*, core/polygamma_/*, core/_cummax_helper/*, core/_cummin_helper/*]
        expect: xfail
        error: whose output has alias annotations
        reason: functionalization has no functional form to put in their place
      - match: [core/empty_strided*, core/resize_/*/self=offset]
        expect: xfail
        error: setStorage
        reason: the graph makes a view that is larger than its buffer
      - match: core/resize_as_/*/self=offset
        expect: xfail
        error: is invalid for input of size
        reason: a view cannot be resized
      - ops: [_grouped_mm]
        expect: xfail
        error: Cannot access data pointer
        reason: torch's shared code asks for the operands' addresses
      # Missing kernels.
      - ops: [addr, _chunk_cat, unsafe_split, _stack, _euclidean_dist, linalg_pinv, masked_scatter_backward, mvlgamma]
        expect: xfail
        error: appears to be a view operator
        reason: &view_inside a composite kernel makes a view below functionalization, where lazy has no view ops
      - match:
          - core/all.dims*
          - core/any.dims*
          - core/linear.out/*
          - core/hann_window.out/*
          - core/*avg_pool1d.out/*
          - core/isinf/complex*
          - core/masked_scatter/*/backward
          - core/linalg_lstsq/*/backward
        expect: xfail
        error: appears to be a view operator
        reason: *view_inside
      - match: [core/arange/float16/*, core/arange.start*/float16/*, core/mvlgamma/float16/*]
        expect: xfail
        error: compute_shape_arange_out
        reason: arange's shape inference has no float16

  cuda:
    device_type: cuda
    verified: one NVIDIA H200, torch 2.11.0 with CUDA 13.0
    present_if: torch.version:cuda
    tables: [../opinfo/tables/cuda.yaml]
    autoload: false
    start: fork
    # Each worker holds a context and a cache of the GPU's memory, and others may need the GPU too.
    workers_per_device: 4
    visible_devices_env: CUDA_VISIBLE_DEVICES
    capabilities:
      [inherited, multi_device, large_memory, inductor, inductor_triton, uneven_collectives,
       sparse, quantized, nested, float8_matmul]
    dynamo_backends: [eager, aot_eager, inductor, cudagraphs]
    distributed_backends: [nccl]
    # The core suite's rules are in cuda.yaml.
    rules:
      - match: ["modules/nn.Hardsigmoid/float64/*", "modules/nn.Hardswish/float64/*"]
        expect: xfail
        error: is wrong
        reason: The kernels multiply by a float32 1/6, so hardsigmoid(3) is 1.00000003.
      - *strided_nll_loss
      - match:
          - modules/nn.*BatchNorm?d/*/plain,train,sliced
          - modules/nn.*BatchNorm?d/*/plain,train,scattered
        dtypes: [float32, float64]
        expect: xfail
        error: running_mean is wrong
        reason: Running statistics that are not contiguous get wrong values.
      - match:
          - modules/nn.AvgPool2d/*/ceil,train,channels_last
          - modules/nn.AvgPool2d/*/ceil,train,input=channels_last
          - modules/nn.AvgPool2d/*/divisor,train,channels_last
          - modules/nn.AvgPool2d/*/divisor,train,input=channels_last
        expect: xfail
        error: the gradient of input is wrong
        reason: avg_pool2d_backward is wrong for a channels_last input with padded, overlapping windows.
      - match: "modules/optim.Adagrad/*,fused,*"
        expect: xfail
        strict: false  # a later torch may add it
        error: supported devices
        reason: There is no fused Adagrad for CUDA.
      - match:
          - modules/nn.ChannelShuffle/*,transposed
          - modules/nn.ChannelShuffle/*,reversed
          - modules/nn.ChannelShuffle/*,scattered
        expect: xfail
        error: view size is not compatible
        reason: channel_shuffle takes a view that a strided tensor does not have.
      - match:
          - modules/nn.Embedding/*/max_norm,*transposed
          - modules/nn.Embedding/*/max_norm,*reversed
          - modules/nn.Embedding/*/max_norm,*sliced
          - modules/nn.Embedding/*/max_norm,*scattered
        expect: xfail
        error: is wrong
        reason: embedding_renorm_ gives wrong norms for a strided weight.
      - match:
          - modules/nn.*/stacked,train,transposed
          - modules/nn.*/stacked,train,reversed
          - modules/nn.*/stacked,train,sliced
          - modules/nn.*/stacked,train,scattered
        expect: xfail
        error: is not contiguous
        reason: The cuDNN path raises for a recurrent state that is not contiguous.
      - match: ["modules/nn.RNN/float32/*", "modules/nn.GRU/float32/*", "modules/nn.LSTM/float32/*"]
        tolerance: {rtol: 1e-4, atol: 1e-4}
        reason: cuDNN's float32 results are off by about 1e-5, as approximate activations would be.
      - match:
          - modules/nn.TransformerEncoder*/*/plain,eval
          - modules/nn.TransformerEncoder*/*/norm_first,eval
          - modules/nn.TransformerEncoder*/*/plain,state_dict
          - modules/nn.TransformerEncoder*/*/norm_first,state_dict
          - modules/nn.Transformer/*/plain,eval
          - modules/nn.Transformer/*/plain,state_dict
        dtypes: [float32, float64]
        expect: xfail
        strict: false
        error: is wrong
        reason: The fast path is off by as much as GELU's tanh approximation is, even in float64.
      - match: ["modules/nn.MultiheadAttention/*/self,eval,offset", "modules/nn.Transformer*,eval,offset"]
        expect: xfail
        strict: false
        reason: The fast path's kernel that adds the bias reads its operands as if they were aligned.
      # docs/dynamo.md and docs/distributed.md describe the rest, which were seen in 2.11.
      - match: dynamo/transformer_encoder/*/inference/*
        dtypes: [float32, float64]
        expect: xfail
        strict: false
        error: without compiling*is wrong
        reason: The fast path is off by as much as GELU's tanh approximation is.
      - *swapped_inputs
      - *overhanging_pooling
      - *transposed_argmin
      - match: "dynamo/long_scans/bfloat16/*"
        expect: xfail
        strict: false
        error: without compiling*is wrong
        reason: A scan keeps its running value in 16 bits, so a long one drifts.
      - match: "dynamo/_to_copy/*/table,varied/backend=inductor"
        expect: xfail
        strict: false
        error: int32/dtype=float8*CompilationError
        reason: Triton cannot cast an integer to float8.
      - match: "dynamo/_unique/*/table,varied/backend=inductor"
        expect: xfail
        strict: false
        error: bool/dense*expected size
        reason: Tracing assumes another size for the unique values of bools.
      - match: "dynamo/div.Tensor_mode/*/table,varied/backend=inductor"
        expect: xfail
        strict: false
        error: is wrong
        reason: Inductor's division is approximate, so the floor of x / x may be 0.
      - match: ["dynamo/linalg_vector_norm/*/table,varied/backend=inductor", "dynamo/norm.ScalarOpt_dim/*/table,varied/backend=inductor"]
        expect: xfail
        strict: false
        error: dims=1*wrong shape
        reason: A dimension of size 1 that is reduced is kept.
      - match: "dynamo/nextafter/*/table,varied/backend=inductor"
        expect: xfail
        strict: false
        error: bfloat16*is wrong
        reason: Inductor takes the next float32, and rounds it back.
      - match: "dynamo/softshrink/*/table,varied/backend=inductor"
        expect: xfail
        strict: false
        error: all=nan*is wrong
        reason: Inductor turns NaN into 0.
      - <<: *fractional_pooling
        match: dynamo/fractional_max_pool3d/*/backend=inductor
      - match:
          - dynamo/lstm.input/*/backend=aot_eager
          - dynamo/lstm.input/*/backend=inductor
          - dynamo/lstm.input/*/backend=cudagraphs
        torch: "<2.14"
        expect: xfail
        strict: false
        error: has the wrong shape
        reason: The decomposition of lstm gives the final states one dimension too many.
      - match:
          - dynamo/multilabel_margin_loss_forward/*/backend=aot_eager
          - dynamo/multilabel_margin_loss_forward/*/backend=inductor
          - dynamo/multilabel_margin_loss_forward/*/backend=cudagraphs
        torch: "<2.14"
        expect: xfail
        strict: false
        error: is wrong
        reason: The decomposition takes the padding after a sample's last label for class 0.
      - match:
          - dynamo/dynamic_pointwise/*/backend=cudagraphs
          - dynamo/dynamic_reduction/*/backend=cudagraphs
          - dynamo/dynamic_matmul/*/backend=cudagraphs
          - dynamo/dynamic_concatenation/*/backend=cudagraphs
          - dynamo/dynamic_row_lengths/*/backend=cudagraphs
        expect: xfail
        strict: false
        error: must match the size of tensor
        reason: cudagraphs replays the graph that it recorded for one shape on inputs of another.
      - match:
          - dynamo/cond/*/backend=cudagraphs
          - dynamo/nested_cond/*/backend=cudagraphs
          - dynamo/while_loop/*/backend=cudagraphs
          - dynamo/normal.Tensor_Tensor/*/backend=cudagraphs
        expect: xfail
        strict: false
        error: during capture
        reason: cudagraphs tries to capture an op that reads a value back to the host.
      - match: dynamo/sgd_step/*/backend=cudagraphs
        expect: xfail
        strict: false
        error: overwritten by a subsequent run
        reason: The momentum is an output of the first step's graph, whose memory cudagraphs takes back.
      - match: dynamo/_efficientzerotensor/*/backend=cudagraphs
        expect: xfail
        strict: false
        error: invalid python storage
        reason: cudagraphs asks for the address of an output that has no memory.
      - match:
          - distributed/reduce_scatter_tensor/*,layout=transposed/backend=nccl
          - distributed/reduce_scatter_tensor/*,layout=sliced/backend=nccl
          - distributed/reduce_scatter_tensor/*,layout=scattered/backend=nccl
        expect: xfail
        strict: false
        error: is wrong
        reason: reduce_scatter_tensor neither refuses a strided tensor nor follows its strides.
        link: https://github.com/pytorch/pytorch/issues/128066

  # Does not extend cuda, whose rules describe other kernels.
  rocm:
    device_type: cuda
    present_if: torch.version:hip
    autoload: false
    visible_devices_env: HIP_VISIBLE_DEVICES
    capabilities:
      [inherited, multi_device, large_memory, inductor, inductor_triton, uneven_collectives]
    dynamo_backends: [eager, aot_eager, inductor, cudagraphs]
    distributed_backends: [nccl]

  hpu:
    device_type: hpu
    import: [habana_frameworks.torch]
    # Eager mode is named, since older bridges start in lazy mode.
    env: {PT_HPU_LAZY_MODE: "0", PT_HPU_PLACE_ON_CPU: none}
    visible_devices_env: HABANA_VISIBLE_MODULES
    device_env: HLS_MODULE_ID  # without it, the bridge takes any free card, listed or not
    dynamo_backends: [eager, aot_eager, hpu_backend]
    distributed_backends: [hccl]

  # Gaudi's older mode, which needs Intel's own build of torch and has no torch.compile.
  gaudi_lazy:
    extends: hpu
    env: {PT_HPU_LAZY_MODE: "1"}
    precision: {narrowed: {int64: int32}}
    dynamo_backends: []

  xpu:
    device_type: xpu
    autoload: false
    env: {PYTORCH_ENABLE_XPU_FALLBACK: "0"}
    visible_devices_env: ZE_AFFINITY_MASK
    capabilities: [inherited, multi_device, large_memory, inductor, inductor_triton]
    dynamo_backends: [eager, aot_eager, inductor]
    distributed_backends: [xccl]

  npu:
    extends: privateuse1
    device_type: npu
    import: [torch_npu]
    env: {TORCH_NPU_FALLBACK_CPU_DISABLE: "1"}
    visible_devices_env: ASCEND_RT_VISIBLE_DEVICES
    tf32_switch: torch:npu.conv.allow_hf32
    precision: {narrowed: {float64: float32}}
    capabilities: [inherited, multi_device, large_memory, inductor]
    dynamo_backends: [eager, aot_eager, inductor, npu, npugraphs]
    distributed_backends: [hccl]

  musa:
    extends: privateuse1
    device_type: musa
    import: [torch_musa]
    visible_devices_env: MUSA_VISIBLE_DEVICES
    tf32_switch: torch:backends.mudnn.allow_tf32
    missing_messages: [Unsupported tensor dtype]
    capabilities: [inherited, multi_device, large_memory, inductor]
    dynamo_backends: [eager, aot_eager, inductor, musagraphs]
    distributed_backends: [mccl]

  spyre:
    extends: privateuse1
    device_type: spyre
    import: [torch_spyre]
    autoload: true  # the import alone registers nothing: its torch.backends entry point does
    visible_devices_env: SPYRE_DEVICES
    missing_messages: [Spyre backend does not support]
    precision: {narrowed: {int64: int32}}
    capabilities: [inherited, inductor]
    dynamo_backends: [eager, aot_eager, inductor]
    distributed_backends: [spyreccl]

  mps:
    device_type: mps
    cannot_run: it needs macOS, and devgauge runs only on Linux
    autoload: false
    env: {PYTORCH_ENABLE_MPS_FALLBACK: "0"}
    capabilities: [inherited, -streams, inductor]
    dynamo_backends: [eager, aot_eager, inductor]
    distributed_backends: [gloo]
