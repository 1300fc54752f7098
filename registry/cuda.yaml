# yaml-language-server: $schema=registry.schema.json
# What the core suite finds wrong in PyTorch's CUDA kernels, seen on an H100 and an H200 with torch 2.11.
# docs/results-cuda.md gives a reproduction of each. The rest of the profile is in devices.yaml.
version: 1

devices:
  cuda:
    rules:
      - ops: [hardsigmoid, hardswish]
        match: "core/*"
        dtypes: [float64]
        expect: xfail
        strict: false
        error: is wrong
        reason: The kernels multiply by a float32 1/6, so hardsigmoid(3) is 1.00000003.
      - match: "core/logical_*/complex*/other=host"
        expect: xfail
        strict: false
        error: INTERNAL ASSERT
        reason: A complex CPU scalar fails an internal assertion, where a real one works.
      - match: "core/*/float64/*=far"
        ops: [igamma, igammac, special_gammainc, special_gammaincc]
        expect: xfail
        strict: false
        reason: For large arguments the float64 kernel is right to only ten digits.
      - match: ["core/special_zeta*/float32/*=far", "core/special_zeta*/float32/*=large"]
        expect: xfail
        strict: false
        reason: Where the first term underflows, the result is NaN or 0.
      - match: "core/logspace/float16/steps=65603"
        expect: xfail
        reason: The number of steps is rounded to float16, and overflows.
      - match: "core/_foreach_max/*all=inf"
        expect: xfail
        strict: false
        reason: The maximum of -inf alone is the lowest finite number.
      - match: "core/_amp_foreach_non_finite_check_and_unscale_/float64/all=large"
        expect: xfail
        reason: A finite float64 past float32's range counts as infinite.
      - match: "core/linalg_ldl_solve*/complex*/hermitian=true*"
        expect: xfail
        error: not supported on CUDA
        reason: cuSOLVER has no solver for Hermitian LDL factors.
      - match: ["core/scaled_dot_product_attention/*=offset*", "core/scaled_dot_product_attention/*=padded*",
                "core/scaled_dot_product_attention/*history", "core/scaled_dot_product_attention/*l=1,all=transposed",
                "core/scaled_dot_product_attention/*decoding,query=transposed", "core/scaled_dot_product_attention/*=1,all=channels_last"]
        dtypes: [reduced, float32]
        expect: xfail
        strict: false
        dangerous: true
        reason: A fused attention kernel is chosen for operands that are not aligned for it, and faults, raises or gives NaN.
      - ops: [_transform_bias_rescale_qkv, _native_multi_head_attention, _transformer_encoder_layer_fwd]
        match: ["*/qkv=transposed*", "*/qkv=offset", "*/qkv=sliced", "*/qkv=padded", "*/qkv=permuted",
                "*/qkv_bias=offset", "*/qkv_bias=sliced", "*/qkv_bias=expanded", "*all=transposed*", "*=offset*", "*history",
                "*/qkv=vast*", "*/qkv_bias=vast"]
        expect: xfail
        strict: false
        dangerous: true
        reason: The kernel that adds the bias reads its operands as if contiguous and aligned, and may fault.
      - match: ["core/_transformer_encoder_layer_fwd/*use_gelu=true*"]
        dtypes: [float32, float64]
        expect: xfail
        strict: false
        reason: The result is off by as much as GELU's tanh approximation is, even in float64.
      - ops: [lstm, gru]
        match: ["*hx=sliced", "*hx=transposed", "*hx=padded", "*hx=permuted", "*params=transposed", "*params=padded",
                "*params=expanded", "*all=transposed*", "*all=sliced*", "*all=expanded*", "*history",
                "*=chunk", "*=cache", "*=heads", "*=fused*", "*hx=vast*"]
        expect: xfail
        strict: false
        reason: The cuDNN path raises for a state or weights that are not contiguous.
      - match: ["core/_cudnn_rnn/*weight=transposed*", "core/_cudnn_rnn/*weight=padded*", "core/_cudnn_rnn/*weight=expanded*"]
        expect: xfail
        error: view size is not compatible
        reason: Weights that are not contiguous are viewed as if they were.
      - ops: [lstm, gru, _cudnn_rnn]
        dtypes: [float32]
        tolerance: {rtol: 1e-4, atol: 1e-4}
        reason: cuDNN's float32 results are off by about 5e-6 whatever the input's size, as approximate activations would be.
      - match: ["core/im2col.out/*/unbatched*", "core/col2im.out/*/unbatched*"]
        expect: xfail
        strict: false
        reason: For an input with no batch dimension, out= is left with one.
      - ops: [upload_conjugated, download_conjugated, upload_negated, download_negated]
        match: ["*=src,src=*", "*=src,to=*"]
        expect: xfail
        strict: false
        error: is wrong
        reason: A copy to or from the host that goes through a temporary loses the source's conjugation or negation.
      - ops: [linalg_eig, linalg_eigvals, _linalg_eigvals]
        match: ["core/*self=transposed*", "core/*all=transposed*", "core/*history"]
        expect: xfail
        strict: false
        error: was changed
        reason: A column-major input is overwritten.
      - match: ["core/avg_pool2d*backward*with_padding,*=channels_last*", "core/avg_pool2d*backward*count_include_pad,*=channels_last*",
                "core/avg_pool2d*backward*overhang,*=channels_last*", "core/avg_pool2d*backward*,window_*=channels_last*"]
        expect: xfail
        strict: false
        error: is wrong
        reason: The channels-last gradient is wrong where there is padding.
      - ops: [multilabel_margin_loss_backward]
        match: ["*/c=??*", "*,c=???*", "*/dims=??*"]
        expect: xfail
        strict: false
        error: is wrong
        reason: &race With more than 32 classes, threads scale the gradient while another still adds to it.
      - match: ["core/multilabel_margin_loss_forward/*/backward,c=??*", "core/multilabel_margin_loss_forward/*/backward,dims=??"]
        expect: xfail
        strict: false
        error: is wrong
        reason: *race
      - ops: [batch_norm]
        match: ["core/*running_*=sliced*", "core/*running_*=vast", "core/*all=transposed*", "core/*all=sliced*", "core/*history"]
        expect: xfail
        strict: false
        error: was not written
        reason: The cuDNN path updates a copy of running statistics that are not contiguous.
      - match: ["core/embedding_renorm_/*norm_type=3.0*", "core/embedding_renorm_/*/norm_type=1.0,history"]
        expect: xfail
        strict: false
        reason: Norms other than 1 and 2 are taken without absolute values.
      - ops: [embedding_renorm]
        match: ["*self=transposed*", "*self=sliced*", "*self=padded*", "*all=transposed*", "*all=sliced*", "*/history", "*=chunk", "*=fused"]
        expect: xfail
        strict: false
        reason: &row_distance The kernel takes the distance between rows for their length.
      - match: "core/embedding_renorm_/*/self=vast*"
        expect: xfail
        strict: false
        dangerous: true
        reason: *row_distance
      - match: "core/embedding_renorm_/*/indices=out_of_range"
        expect: xfail
        strict: false
        dangerous: true
        reason: Indices are not checked, so the kernel reads and may write past the weight.
      - match: ["core/_addmm_activation*/k=0", "core/_addmm_activation/*/mat?=vast*"]
        expect: xfail
        strict: false
        error: is wrong
        reason: With an empty product or a huge stride, the activation is not applied.
      - match: "core/_fused_adagrad_*/dims=64,grad_scale"
        expect: xfail
        error: of grads is wrong
        reason: The path for aligned sizes does not store the unscaled gradients.
      - match: "core/upsample_trilinear3d_backward/float16/dims=8*"
        expect: xfail
        strict: false
        error: is wrong
        reason: Terms are added atomically in 16 bits, in an order that changes from call to call.
      - match: ["core/_weight_norm_interface/float64/*", "core/_weight_norm_interface.out/float64/*"]
        expect: xfail
        strict: false
        error: is wrong
        reason: The float64 norm is only as precise as a float32 one.
      - ops: [index_add, scatter, scatter_add, scatter_reduce]
        match: ["core/*/k=????*", "core/*/inner,k=????*"]
        dtypes: [reduced]
        expect: xfail
        strict: false
        error: is wrong
        reason: &atomic_16 Terms are added atomically in 16 bits, so a long sum drifts or stalls; bfloat16 ones stop at 256.
      - ops: [index_select, gather]
        match: ["core/*backward,k=1091,*", "core/*backward,k=65603,*"]
        dtypes: [reduced]
        expect: xfail
        strict: false
        error: is wrong
        reason: *atomic_16
      - ops: [nll_loss2d_forward]
        match: "*/n=????*"
        dtypes: [reduced]
        expect: xfail
        strict: false
        error: is wrong
        reason: The blocks' sums and weights are added atomically in 16 bits, so the mean of a large batch is wrong.
      - ops: [_fused_adam, _fused_adamw, _fused_adagrad]
        match: "core/*/state_steps=float64"
        expect: xfail
        error: is wrong
        reason: The step counts are read as float32, whatever their dtype.
      - match: "core/multilabel_margin_loss_*/error=label"
        expect: xfail
        error: no error was raised
        reason: Labels are not checked against the number of classes.

      # Destinations.
      - match: ["core/split_with_sizes_copy.out/*=transposed*", "core/split_with_sizes_copy.out/*=channels_last*",
                "core/split_with_sizes_copy.out/*=chunk", "core/split_with_sizes_copy.out/*=cache"]
        expect: xfail
        strict: false
        dangerous: true
        reason: The kernel takes its input and destinations for contiguous, and may leave their memory.
      - ops: [avg_pool2d, avg_pool2d_backward, avg_pool3d, _chunk_cat, adaptive_avg_pool2d, adaptive_avg_pool3d, max_pool2d_with_indices,
              max_pool2d_with_indices_backward, max_pool3d_with_indices, max_pool3d_with_indices_backward,
              adaptive_max_pool3d, adaptive_max_pool3d_backward, nll_loss_forward, nll_loss_backward, multinomial,
              reflection_pad1d, reflection_pad2d, reflection_pad1d_backward, reflection_pad2d_backward, upsample_nearest1d, _upsample_nearest_exact1d,
              upsample_nearest1d_backward, _upsample_nearest_exact1d_backward, upsample_nearest3d_backward,
              _upsample_nearest_exact3d_backward]
        match: &strided_out ["core/*out=transposed*", "core/*out=sliced*", "core/*out=padded*", "core/*out=channels_last*",
                             "core/*out=cache", "core/*out=vast"]
        expect: xfail
        strict: false
        reason: The kernel fills out= without regard to its strides.
      - match: ["core/max_pool2d_with_indices.out/*=channels_last*", "core/max_pool2d_with_indices_backward.grad_input/*=channels_last*",
                "core/avg_pool2d_backward.grad_input/*self=channels_last,*out=offset*"]
        expect: xfail
        strict: false
        reason: The kernel fills out= in the input's memory format, whatever its own is.

      # Huge offsets.
      - ops: [batch_norm, native_batch_norm, _native_batch_norm_legit, _native_batch_norm_legit_no_training, _batch_norm_with_update]
        match: ["core/*weight=vast", "core/*bias=vast"]
        dtypes: [reduced]
        expect: xfail
        strict: false
        dangerous: true
        reason: &offset_32 The kernel holds an operand's offsets in 32 bits, so it reads other memory, and faults if there is none.
      - match: ["core/native_batch_norm_backward/*/input=vast", "core/addmv/*/vec=vast", "core/mv/*/vec=vast",
                "core/_jagged_to_padded_dense_forward/*/values=vast*", "core/_padded_dense_to_jagged_forward/*/dense=vast*"]
        dtypes: [reduced]
        expect: xfail
        strict: false
        dangerous: true
        reason: *offset_32
      - match: "core/_compute_linear_combination/*/input=vast,reach=*"
        expect: xfail
        dangerous: true
        reason: *offset_32
      - match: ["core/reflection_pad?d/*=vast*", "core/reflection_pad?d_backward/*=vast*", "core/replication_pad?d/*=vast*",
                "core/replication_pad?d_backward/*=vast*"]
        expect: xfail
        strict: false
        error: must fit into 32-bit index math
        reason: The kernels refuse an operand whose strides take it past 2^31 elements.

      # Faults and exceptions on valid calls.
      - match: ["core/embedding/*/backward,n=0", "core/embedding_dense_backward/*/n=0"]
        expect: xfail
        strict: false
        error: illegal memory access
        dangerous: true
        reason: The gradient's kernel reads from embeddings that have no elements.
      - match: "core/embedding_renorm_/*/k=0"
        expect: xfail
        strict: false
        error: CUDA error
        reason: With no indices, a kernel is launched with no blocks.
      - ops: [batch_norm, native_batch_norm, _native_batch_norm_legit, _native_batch_norm_legit_no_training, native_batch_norm_backward]
        match: ["core/*backward,*weight=None*", "core/native_batch_norm_backward/*weight=None*"]
        expect: xfail
        strict: false
        reason: The bias's gradient is made in the weight's likeness, so it needs a weight.
      - match: ["core/batch_norm_backward/float16/*=offset"]
        expect: xfail
        strict: false
        dangerous: true
        reason: cuDNN is given operands that are not aligned for it, and faults.
      - match:
          - core/fractional_max_pool?d/*n=65603*
          - core/fractional_max_pool?d/*c=65603*
          - core/fractional_max_pool?d.output/*n=65603*
          - core/fractional_max_pool?d.output/*c=65603*
          - core/reflection_pad1d/*/backward,n=65603
          - core/reflection_pad1d/*/backward,c=65603
          - core/reflection_pad1d_backward*/n=65603*
          - core/reflection_pad1d_backward*/c=65603*
          - core/reflection_pad1d_backward/*/total=*
          - core/native_group_norm/*/backward,group=65603*
          - core/native_group_norm_backward/*/group=65603*
        expect: xfail
        strict: false
        error: CUDA error
        reason: A size is used as a launch grid's second or third dimension, which ends at 65,535.
      - match: "core/split_with_sizes_copy.out/*=0"
        expect: xfail
        strict: false
        error: SIGFPE
        reason: For an input with no elements, the host divides by zero.
      - match: "core/_linalg_eigh*/d0=65603*"
        expect: xfail
        strict: false
        error: CUSOLVER_STATUS_INTERNAL_ERROR
        reason: cuSOLVER's batched solver fails on this many matrices.
      - match: "core/linalg_ldl_solve*/columns=1091*"
        expect: xfail
        strict: false
        error: CUSOLVER_STATUS_INVALID_VALUE
        reason: cuSOLVER refuses this many right-hand sides.

      # Restrictions.
      - ops: [native_batch_norm, _native_batch_norm_legit, max_unpool2d, max_unpool3d]
        match: *strided_out
        expect: xfail
        strict: false
        error: raised
        reason: out= must be contiguous.
      - ops: [_batch_norm_with_update, batch_norm_backward]
        match: ["*=transposed*", "*=sliced*", "*=padded", "*=permuted", "*=expanded*", "*history",
                "*/sequence,all=channels_last", "*=chunk", "*=cache", "*=heads", "*=fused*", "*=vast*"]
        expect: xfail
        strict: false
        error: raised
        reason: Unlike batch_norm, these hand cuDNN operands that are not contiguous, which it refuses.
      - match: "core/batch_norm_backward/*update=false*"
        expect: xfail
        strict: false
        error: is wrong
        reason: The cuDNN path gives the gradient of training whatever `update` says.
      - ops: [native_group_norm, native_group_norm_backward]
        match: "core/*=channels_last*"
        expect: xfail
        strict: false
        reason: The kernels take no channels-last operands; group_norm makes them contiguous for CUDA.
      - match: "core/_int_mm*"
        expect: xfail
        strict: false
        error: CUBLAS_STATUS_NOT_SUPPORTED
        reason: cuBLASLt has no int8 kernel for many of the layouts and sizes that torch's own checks let through.
      - match: ["core/scatter*/bool/*reduce=multiply", "core/scatter*/complex*/*reduce=multiply",
                "core/scatter_reduce*/bool/*amax*", "core/scatter_reduce*/bool/*reduce=amin*", "core/scatter_reduce*/bool/*reduce=prod*"]
        expect: xfail
        strict: false
        error: not implemented for
        reason: There is no atomic product, minimum or maximum for this dtype.
      - ops: [embedding_bag, _embedding_bag, _embedding_bag_backward, _embedding_bag_dense_backward]
        match: ["core/*mode=2", "core/*backward*mode=2,*", "core/*backward,*per_sample_weights=*"]
        dtypes: [bfloat16]
        expect: xfail
        strict: false
        error: not implemented for
        reason: The gradients of the maximum and of per-sample weights have no bfloat16 kernel.
      - ops: [lstm, gru]
        match: "core/*/backward,twice*"
        expect: xfail
        strict: false
        error: Double backwards is not supported
        reason: cuDNN has no second derivative.
      - match: ["core/narrow_copy.out/*", "core/_upsample_lanczos2d_aa*"]
        expect: xfail
        strict: false
        error: Could not run
        reason: Only the CPU has this kernel.
      - ops: [channel_shuffle, native_channel_shuffle]
        match: ["core/*=transposed*", "core/*=padded", "core/*=permuted", "core/*history", "core/*=chunk", "core/*=cache", "core/*=heads",
                "core/*=fused*", "core/*=vast*"]
        expect: xfail
        strict: false
        error: view size is not compatible
        reason: channel_shuffle takes a view that a strided tensor does not have.
      - match: "core/native_channel_shuffle/*/n=0"
        expect: xfail
        error: cannot reshape
        reason: An empty batch is reshaped with an unknown size, which is ambiguous.
      - match: "core/_upsample_bi*2d_aa*/*n=0"
        expect: xfail
        error: CUDA error
        reason: For an empty batch, a kernel is launched with no blocks.
      - match: "core/_safe_softmax/*/backward,*dtype=float64*"
        dtypes: [reduced, float32]
        expect: xfail
        strict: false
        error: expected input and grad types to match
        reason: The gradient hands the softmax kernel the input's dtype, though the input was widened first.

      # Wrong shapes and shared memory.
      - match: "core/_stack.out/*"
        expect: xfail
        strict: false
        error: wrong shape
        reason: The out= form concatenates without adding the new dimension.
      - match: "core/aminmax/*keepdim=true,dim=None"
        expect: xfail
        strict: false
        error: wrong shape
        reason: With no dimension, keepdim is ignored.
      - match: "core/nonzero_static.out/*/out=resized"
        expect: xfail
        error: wrong shape
        reason: An out= that needs resizing is given the transposed shape.
      - ops: [channel_shuffle, native_channel_shuffle]
        match: ["core/*groups=1", "core/*/groups=1,*",
                "core/*/?=65603", "core/*/n=65603,all=transposed", "core/*/dims=1", "core/*/c=1"]
        expect: xfail
        strict: false
        error: shares memory
        reason: With one group, or one channel in each, the result is a view of the input.
      - ops: [_masked_softmax, _masked_softmax_backward]
        match: ["core/*self=sliced*", "core/*self=expanded", "core/*self=padded", "core/*incoming=transposed", "core/*grad_output=transposed*",
                "core/*all=transposed*", "core/*all=sliced*", "core/*history", "core/*=chunk", "core/*=fused*", "core/*=vast*"]
        expect: xfail
        strict: false
        error: is wrong
        reason: The kernels read their operands as if contiguous.
      - match: "core/_masked_softmax_backward/float32/n=1091,all=nan"
        expect: xfail
        error: is wrong
        reason: In rows of over 1,024, a NaN at a masked place reaches the whole row.

      # Range and precision.
      - ops: [var, std, std_mean, _foreach_norm, dist, batch_norm, native_batch_norm, _native_batch_norm_legit, _batch_norm_with_update,
              batch_norm_update_stats, native_layer_norm]
        match: "core/*=huge"
        dtypes: [bfloat16, float32]
        expect: xfail
        strict: false
        error: is wrong
        reason: Squares are summed in float32, and overflow although the result fits.
      - ops: [geqrf, linalg_qr, linalg_lstsq]
        match: ["core/*=huge", "core/*=denormal"]
        expect: xfail
        strict: false
        error: is wrong
        reason: A column's norm is taken without scaling, so it overflows or vanishes although the factors fit.
      - match: "core/linspace.Tensor_Scalar*/int*"
        expect: xfail
        strict: false
        error: is wrong
        reason: Integer steps are worked out in float32, which rounds those past 2^24.
      - match: ["core/atan/complex*/all=denormal", "core/atan/complex*/all=tiny", "core/atanh/complex*/all=denormal",
                "core/atanh/complex*/all=tiny"]
        expect: xfail
        error: is wrong
        reason: Near zero, one part of the result is lost to a difference of logarithms.
      - match: "core/round*.decimals*"
        dtypes: [reduced]
        expect: xfail
        strict: false
        error: is wrong
        reason: The scaled value is rounded to 16 bits before it is rounded to a whole number.
      - match: ["core/scaled_dot_product_attention/float32/*=denormal", "core/*_efficient_attention*/float32/all=denormal",
                "core/*_efficient_attention*/float32/value=denormal"]
        expect: xfail
        strict: false
        error: is wrong
        reason: The fused float32 kernel keeps only a few bits of a denormal.
      - ops: [cumsum, cumprod, logcumsumexp, _logcumsumexp]
        match: "core/*d?=????*"
        dtypes: [reduced]
        expect: xfail
        strict: false
        error: is wrong
        reason: A scan keeps its running value in 16 bits, so a long one drifts or stalls.
      - ops: [upsample_linear1d_backward, upsample_bilinear2d_backward, upsample_bicubic2d_backward, upsample_trilinear3d_backward,
              _upsample_bilinear2d_aa_backward, _upsample_bicubic2d_aa_backward, grid_sampler_2d_backward, grid_sampler_3d_backward,
              _adaptive_avg_pool2d_backward, _adaptive_avg_pool3d_backward, adaptive_max_pool2d_backward, adaptive_max_pool3d_backward,
              fractional_max_pool2d_backward, fractional_max_pool3d_backward, avg_pool3d_backward, max_pool3d_with_indices_backward,
              nll_loss2d_forward, index_add, index_reduce, scatter, scatter_add, scatter_reduce, put]
        match: "core/*=denormal"
        dtypes: [float32]
        expect: xfail
        strict: false
        error: values differ
        reason: The kernel adds atomically, and the GPU's atomic float32 addition flushes denormals to zero.

      - match: "core/_efficient_attention_forward/*/backward,*window*"
        expect: xfail
        error: the gradient of
        reason: Autograd does not pass window_size on to the backward kernel.
      - match: ["core/*_efficient_attention*/float32/key=float64", "core/*_efficient_attention*/float32/value=float64",
                "core/_scaled_dot_product_cudnn_attention/bfloat16/*=float64", "core/_weight_int4pack_mm/*/qScaleAndZeros=float64"]
        expect: xfail
        error: no error was raised
        reason: The operand's dtype is not checked, and its bytes are read as the first operand's.
      - match: ["core/_scaled_dot_product_cudnn_attention/*/all=denormal", "core/_scaled_dot_product_cudnn_attention/*/value=denormal"]
        expect: xfail
        error: is wrong
        reason: cuDNN flushes denormal results to zero.
      - match: ["core/_scaled_dot_product_flash_attention/float16/backward,decoding",
                "core/_scaled_dot_product_flash_attention/float16/backward,is_causal=true,decoding",
                "core/_thnn_fused_gru_cell/float16/backward,all=expanded,all=offset"]
        expect: xfail
        strict: false
        error: the gradient of
        reason: The gradient is worked out from values that the forward kernel rounded to 16 bits, and a few are off by up to twice the tolerance.
      - match: ["core/_thnn_fused_*_cell/*_gates=vast*", "core/_thnn_fused_*_cell/*/?x=vast*"]
        dtypes: [reduced]
        expect: xfail
        strict: false
        dangerous: true
        reason: An operand whose strides take it past 2^31 elements faults.

      - match: "core/linalg_matrix_exp/*/self=spreading_inf"
        expect: xfail
        strict: false
        dangerous: true
        reason: The call does not return.

      # Last, so that no other rule opens these cases.
      - match: "core/_batch_norm_with_update.out/*"
        expect: skip
        reason: The cuDNN path corrupts the host's heap, which kills the worker during a later case.
