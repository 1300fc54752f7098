"""A diagnosis says only what is true of the failure that it began with."""

import shlex

import pytest

FAULTS = [
    "large_total=100:floor",
    "large_total=1000:atan2",
    "large_dim=100:ceil",
    "large_dim:trunc",
    "wrong_value+large:scaled_dot_product_attention",
    "strided_input@mat2:bmm",
    "ignored_argument:sum",
    # Two faults in each of these ops.
    "strided_input:sinh,wrong_value:sinh:float16",
    "strided_out_lost:add,wrong_value:add:float16",
    "large_dim=32768:cos,wrong_value:cos",
    "large_dim:index_add,duplicate_indices:index_add",
    "offset_input:exp:float32,tf32:exp",
    "nan_dropped:tanh,wrong_value+strided:tanh",
    "zero_dim_skipped@other:fmax,unwritten+strided:fmax",
    "offset_input+out:exp:bool,bool_width:exp:bool",
    "wrong_value:sin:float16,wrong_value+offset:sin:float32",
    "unaligned:erf",
    "vector_tail=512:index_add:uint8",
    "vector_tail=512:_adaptive_avg_pool2d",
]
COUNT = "only when an operand has over 100 elements (100 passes, 105 fails)"
TRIGGERS = {
    "floor/float32/rank=4,self=channels_last": COUNT,
    "floor/float32/d0=67": COUNT,
    "floor/float32/dims=64": COUNT,
    "floor/float32/d1=65603": COUNT,
    "ceil/float32/d1=1091": "only when d1 is past 100 (100 passes, 101 fails)",
    "trunc/float32/total=4194304": "only when d0 is past 65536 (65536 passes, 65537 fails)",
    "sinh/float16/self=transposed": "only when self is transposed",
    "add.out/float16/out=transposed": "only when out is transposed",
    "cos/float32/d1=65603": "only when d1 is past 32768 (36863 fails in this way, 32768 does not)",
    "index_add/bfloat16/m=65603": "only when m is past 65536 (65536 passes, 65603 fails)",
    "index_add/uint8/d0=1091": "only when d0 is past 512 (512 passes, 575 fails); float32 passes",
    # It passes by luck at 65535.
    "_adaptive_avg_pool2d/bfloat16/w=65603": "only when w is past 512 (512 passes, 513 fails)",
    "exp/float32/self=offset": "only when self is offset",
    "erf/float32/all=sliced,all=offset": "only when self is offset; an aligned offset passes",
    "sin/float16/self=offset": "also on plain dense inputs",
    "sin/float16/dense": "also on plain dense inputs; float32 passes",
    "tanh/float32/all=nan": "only when self is nan",
    "fmax/float32/other=scalar,all=sliced,all=offset": "only when other is scalar",
    "exp.out/bool/rank=0,self=offset,out=offset": "only when self is offset",
    "bmm/float32/all=transposed": "only when mat2 is transposed",
    "atan2/float32/d1=1091": (
        "only when an operand has over 1000 elements (1000 passes, 1002 fails)"
    ),
}
DECODING = "scaled_dot_product_attention/float32/decoding"
IN_PLACE = "ceil_/float32/d1=579"
EXPANDED = "sum.dim_IntList/float32/backward"


@pytest.fixture(scope="module")
def records(run_program, read_results, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    cases = [
        word
        for case in [*TRIGGERS, DECODING, IN_PLACE, EXPANDED]
        for word in ("--case", f"core/{case}")
    ]
    words = ["run", "--device", "sim", "--jobs", 1, "--out", out, *cases]
    run_program("devgauge", *words, env={"SIM_FAULTS": ",".join(FAULTS)}, expect=1)
    return {case.removeprefix("core/"): it for case, it in read_results(out).records.items()}


@pytest.fixture(scope="module")
def details(records):
    """The lines of each case's detail."""
    return {case: record.get("detail", "").splitlines() for case, record in records.items()}


def smallest(lines):
    return shlex.split(lines[-1])[-1].split("/")[-1]


@pytest.mark.parametrize("case", TRIGGERS)
def test_the_trigger_is_that_of_the_case_s_own_failure(details, case):
    assert details[case][1] == TRIGGERS[case]


def test_the_evidence_lists_what_the_kernel_was_given(records):
    assert records["add.out/float16/out=transposed"]["evidence"]["operands"] == (
        "float16,out=transposed,result=strided,rank=2,size=7,total=35"
    )


def test_the_evidence_says_that_an_inner_op_had_to_resize_its_destination(run_device):
    case = "core/soft_margin_loss/float32/dense"
    run = run_device("sim", "--case", case, env={"SIM_FAULTS": "out_not_resized:neg"}, expect=1)
    assert run.records[case]["evidence"]["culprit"] == "neg.out"
    assert "out=resized" in run.records[case]["evidence"]["operands"].split(",")


def test_no_transfer_is_blamed_for_a_result_whose_strides_repeat_a_value(records):
    assert records[EXPANDED]["status"] == "fail"
    assert "blame" not in records[EXPANDED]["evidence"]


def test_a_second_fault_is_named_and_not_followed(details):
    lines = details["sinh/float16/self=transposed"]
    assert lines[2].endswith("in another way: the result is wrong: 1 of 35 values differ")
    assert smallest(lines).startswith("self=transposed")


def test_the_smallest_id_names_no_size_that_its_option_overrides(details):
    assert smallest(details[DECODING]) == "decoding"


def test_the_smallest_id_is_in_the_functional_form_where_that_fails_alike(details):
    assert shlex.split(details[IN_PLACE][-1])[-1] == "core/ceil/float32/dims=2,d1=101"


IGNORED = {
    "ignored_argument@alpha:add": ("add.Tensor/float32/alpha=scalar(-1.5)", "option=alpha"),
    "ignored_argument:sum": ("sum.dim_IntList/float32/keepdim=true", "option=all"),
    "ignored_argument@dim:amax": ("amax/float32/error=dim", "option=dim"),
    "ignored_argument@bias:native_layer_norm": ("native_layer_norm/float32/dense", "option=bias"),
    "strided_input:sinh": ("sinh/float32/self=sliced", "strides"),
    "strided_input@other:atan2": ("atan2/float16/all=transposed", "strides"),
    "mixed_layout:mul": ("mul.Tensor/int32/self=transposed", "unlike"),
    "offset_input:tanh_backward": ("tanh/float32/backward,incoming=offset", "offset"),
    "result_strides:cos": ("cos/float32/self=transposed", "out_strides"),
    "strided_out_dense:_foreach_exp": ("_foreach_exp.out/float32/out=sliced", "out_strides"),
    "offset_out:neg": ("neg_/int64/self=offset", "out_offset"),
    "wrong_value:sub": ("sub.Tensor/float32/alpha=scalar(-1.5),all=transposed", None),
    "exp_overflow:mm": ("mm/float32/self=transposed,self=offset,mat2=offset,all=far", None),
    "inf_clamped:rms_norm": ("rms_norm/float32/weight=spreading_inf", None),
    "conj_ignored:cholesky_inverse": ("cholesky_inverse/complex64/self=conj", None),
    "wrong_value:le": ("le.Scalar_out/float32/rank=0,all=offset", None),
    # The CPU's kernels would abort without bias_sizes, and hang on the NaN in a guard band.
    "large_dim=2:convolution_backward": ("convolution_backward/float32/n=0", None),
    "single_precision:linalg_eigvals": ("linalg_eigvals/float64/self=offset", None),
    "strided_out_lost:_foreach_sin": ("_foreach_sin.out/float32/out=sliced", None),
}


def test_what_a_kernel_ignores_is_found_by_ignoring_it_on_the_cpu(run_device):
    wanted = {f"core/{case}": ignored for case, ignored in IGNORED.values()}
    cases = [f"--case={case}" for case in wanted]
    run = run_device("sim", "--jobs", 1, *cases, env={"SIM_FAULTS": ",".join(IGNORED)}, expect=1)
    assert run.statuses == dict.fromkeys(wanted, "fail")
    assert {case: it["evidence"].get("ignored") for case, it in run.records.items()} == wanted
    detail = run.records["core/add.Tensor/float32/alpha=scalar(-1.5)"]["detail"].splitlines()
    assert detail[2] == "the CPU gives the same answer if the argument alpha is ignored"
    assert not [it for it in run.records.values() if "after this was known" in it.get("detail", "")]
    lost = run.records["core/_foreach_sin.out/float32/out=sliced"]
    assert lost["evidence"]["symptom"] == "not_written"


def test_a_slow_device_narrows_each_cause_once_though_workers_are_replaced(run_device):
    strided = [f"core/sinh/{dtype}/self=sliced" for dtype in ("float16", "float32", "float64")]
    strided += ["core/sinh/float64/all=sliced,all=offset"]
    other, crash = "core/sinh/float64/dense", "core/sinh/bfloat16/dense"
    faults = "strided_input:sinh,single_precision:sinh,segfault:sinh:bfloat16"
    cases = [f"--case={case}" for case in (*strided, other, crash)]
    env = {"SIM_FAULTS": faults, "SIM_COMPILE_MS": 600}
    run = run_device("sim", "--jobs", 1, *cases, env=env, expect=1)
    assert run.statuses == dict.fromkeys([*strided, other], "fail") | {crash: "crash"}
    evidence = {case: run.records[case]["evidence"] for case in (*strided, other)}
    (narrowed,) = (case for case in strided if "trigger" in evidence[case])
    assert {evidence[case].get("like") for case in strided if case != narrowed} == {narrowed}
    assert evidence[other]["trigger"] == "dense,not=float32"
    assert evidence[other]["precision"] == "float32"
