"""What the released runs ran, so that the tests can run it again."""

_OPS = "abs ceil cos exp floor log neg sin sqrt tanh trunc"
_CASES = [
    *(f"core/{op}/float32/{words}" for op in _OPS.split() for words in ("dense", "self=offset")),
    *(f"core/exp/{dtype}/dense" for dtype in ("float16", "int64", "complex64")),
    "core/exp/float32/backward",
    "core/abs/float16/dense",
    "modules/nn.Linear/float32/plain,eval",
    "modules/nn.LayerNorm/float32/plain,state_dict",
    "dynamo/matmul/float32/inference/backend=eager",
]
PROFILE = ("--device", "acme", "--registry", "acme.yaml")
SELECTION = ("--depth", "smoke", "--seed", "7", *(f"--case={case}" for case in _CASES))
PYTEST = ("-m", "pytest", "--device=acme", "--devgauge-registry=acme.yaml", "upstream_sample.py")
#: For `list --why`.
RULED = ("--depth", "smoke", "--suite", "core,modules,dynamo", "--op", "exp,abs,floor,sin,cos,ceil")

#: acme.yaml expects the first two.
FAULTS = (
    "wrong_value:sin,segfault:cos,wrong_value:tanh,segfault+offset:log,missing:sqrt,fallback:neg"
)
#: One op is fixed, and one is broken.
LATER_FAULTS = FAULTS.replace("wrong_value:tanh", "wrong_value:abs")
