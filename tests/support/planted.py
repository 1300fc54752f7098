"""A fault of each kind, each in an op of its own, so that one process can have them all."""

# SIM_FAULTS entry, the case that must fail, and what its reason or diagnosis must say.
_TABLE = """
strided_out_lost:add | add.out/float32/out=transposed | only when out is transposed
strided_out_dense:addcmul | addcmul_/float32/self=transposed | only when self is transposed
wrong_value:sinh:float16 | sinh/float16/self=offset | plain dense inputs; float32 passes
nan_dropped:relu | relu/float32/all=nan | is nan
inf_clamped:neg | neg/float32/all=inf | is inf
denormal_flushed:abs | abs/float32/all=denormal | is denormal
negative_zero_lost:copysign | copysign.Tensor/float32/all=zeros | is zeros
exp_overflow:sigmoid | sigmoid/float32/all=far | is far
square_overflow:hypot | hypot/float32/all=large | is large
large_dim:cos | cos/float32/d1=65603 | d1 is past 65536
large_dim=32768:amax | amax/float32/d1=65603 | d1 is past 32768
large_total:floor | floor/float32/total=4194304 | an operand has over
empty_skipped:mm | mm/float32/k=0 | only when k is 0
zero_dim_skipped:tanh | tanh/float32/rank=0 | only when rank is 0
strided_input@mat2:bmm | bmm/float32/mat2=transposed | only when mat2 is transposed
offset_input:sin | sin/float32/self=offset | only when self is offset
unchecked_index:gather | gather/float32/index=out_of_range | no error was raised
unchecked_dim:cumprod | cumprod/float32/error=dim | no error was raised
promotion_first:maximum | maximum/int64/other=float16 | only when other is float16
random_repeated:uniform | uniform_/float32/dense | two calls give the same values
random_unseeded:normal | normal_/float32/dense | the same seed gives different
random_biased=1:exponential | exponential_/float32/dense | not distributed as on the CPU
vector_tail:ceil | ceil/float32/d1=1091 | d1 is past 1024
stream_race:erf | erf/float32/stream | runs on a side stream
freed_memory:trunc | trunc/float32/freed | the inputs are freed
ignored_argument@alpha:addmv | addmv/float32/alpha=scalar(-1.5) | only when alpha is
channels_last:avg_pool2d | avg_pool2d/float32/self=channels_last | self is channels_last
strided_input+backward:gelu | gelu/float32/backward,incoming=transposed | is taken and incoming
stride_zero:atan | atan/float32/self=expanded | only when self is expanded
overrun:asinh | asinh.out/float32/out=offset | written outside its own elements
high_rank:frac | frac/float32/rank=6,self=permuted | rank is 6 and self is permuted
double_detour:minimum | minimum/int64/all=wide | is wide
host_scalar:fmax | fmax/float32/other=host | only when other is host
conj_ignored:tan | tan/complex64/self=conj | only when self is conj
bool_width:logical_xor | logical_xor/bool/dense | float32 passes
duplicate_indices:index_add | index_add/float32/dense | the result is wrong
stale_scalar:sub | sub.Tensor/float64/alpha=scalar(-1.5),history | when called again with scalars
division_sign:remainder | remainder.Tensor/int32/dense | the result is wrong
tf32:addmm | addmm/float32/dense | the result is wrong
single_precision:exp | exp/float64/dense | float32 passes
half_accumulation:sum | sum.dim_IntList/bfloat16/d1=4163,all=positive | the result is wrong
input_mutated:cosh | cosh/float32/dense | self was changed
output_aliased:clone | clone/float32/dense | shares memory with self
view_copied:permute | permute/float32/alias | the inputs are overwritten
out_not_resized:log1p | log1p.out/float32/out=resized | only when out is resized
unchecked_dtype:baddbmm | baddbmm/float32/batch2=float64 | no error was raised
result_dtype:elu | elu_backward/float32/self_or_result=float64 | has the wrong dtype
host_scalar:addcdiv | addcdiv/float32/tensor2=stray | only when tensor2 is stray
inf_clamped:upsample_bicubic2d | upsample_bicubic2d/float64/self=spreading_inf | is finite
strided_input+offset:expm1:float16 | expm1/float16/all=sliced,all=offset | is sliced and self
word_write:isnan | isnan.out/bool/out=offset | written outside its own elements
channels_last:tril | tril/float64/batched,rank=2,self=channels_last | self is channels_last
nan_dropped@output:sigmoid_backward | sigmoid_backward/float32/output=nan | output is nan
neg_ignored:sqrt | sqrt/int64/self=neg | only when self is neg
strided_out_lost+zero_dim:atan2 | atan2.out/float32/other=scalar,out=sliced,out=offset | not written
host_scalar:logical_and | logical_and/float16/other=host | only when other is host
unstable_sort:sort | sort.stable/float32/d1=4163,all=ties | is wrong
"""
_ROWS = [[cell.strip() for cell in line.split("|")] for line in _TABLE.strip().splitlines()]

FAULTS = ",".join(fault for fault, _, _ in _ROWS)
PHRASES = {f"core/{case}": phrase for _, case, phrase in _ROWS}
