"""A backend that is a tensor subclass and a dispatch mode, over the CPU's memory.

Its tensors tell C++ that they are on `meta`. `sin` is wrong, `cos` falls back, `tan` is missing,
and only the function mode has `atan`. A permuted int16 tensor is a copy, and `copy_` and `zero_` do
nothing in int8. `meddle` also spoils the CPU in each way that a vendor can.
"""

import types

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
torch.utils.rename_privateuse1_backend("wrapped")
module = types.ModuleType("wrapped")
module.is_available = lambda: True
torch._register_device_module("wrapped", module)
DEVICE, CPU = torch.device("wrapped:0"), torch.device("cpu")
LIBRARY = torch.library.Library("aten", "IMPL")
generator = torch.Generator()


def manual_seed(seed):
    generator.manual_seed(seed)


class Wrapped(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    device = DEVICE

    def __new__(cls, inner):
        self = torch.Tensor._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), dtype=inner.dtype, device="meta"
        )
        self.inner = inner
        return self

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return compute(op, args, kwargs or {})


def compute(op, args, kwargs):
    if op is aten.cos.default:
        return args[0].cpu().cos().to(DEVICE)
    if op.overloadpacket in (aten.tan, aten.atan):
        raise NotImplementedError(f"no {op}")
    if op is aten.permute.default and args[0].dtype == torch.int16:
        return Wrapped(op(args[0].inner, args[1]).clone())
    if op in (aten.copy_.default, aten.zero_.default) and args[0].dtype == torch.int8:
        return args[0]
    if op is aten.uniform_.default:
        kwargs = {**kwargs, "generator": generator}
    leaves = tree_leaves((args, kwargs))
    own = {id(leaf.inner): leaf for leaf in leaves if isinstance(leaf, Wrapped)}
    inner_args, inner_kwargs = tree_map_only(Wrapped, lambda x: x.inner, (args, kwargs))
    if kwargs.get("device") is not None:
        inner_kwargs["device"] = CPU
    result = op(*inner_args, **inner_kwargs)
    if op is aten.sin.default:
        result = result + 1
    if kwargs.get("device") == CPU or (op is aten.copy_.default and type(args[0]) is not Wrapped):
        return result
    return tree_map_only(torch.Tensor, lambda x: own[id(x)] if id(x) in own else Wrapped(x), result)


class Dispatch(TorchDispatchMode):
    spoils = False

    @classmethod
    def _should_skip_dynamo(cls):
        return False

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        device = kwargs.get("device")
        if Wrapped in types or (device is not None and device.type != "cpu"):
            if op is not aten.cos.default:
                return compute(op, args, kwargs)
            with self:
                return compute(op, args, kwargs)
        if self.spoils and op.overloadpacket in (aten.sin, aten.tanh):
            return op(*args, **kwargs) + 1
        return op(*args, **kwargs)


class Function(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is aten.atan.default and isinstance(args[0], Wrapped):
            return Wrapped(args[0].inner.atan())
        if function is aten.equal.default and isinstance(args[0], Wrapped):
            return Wrapped(torch.tensor(args[0].inner.equal(args[1].inner)))
        result = function(*args, **(kwargs or {}))
        return result + 1 if function is torch.sigmoid and type(result) is torch.Tensor else result


def enable():
    Dispatch().__enter__()


def meddle():
    enable()
    Dispatch.spoils = True
    Function().__enter__()
    torch.set_default_device("meta")
    torch.set_default_dtype(torch.float64)
    torch.set_autocast_enabled("cpu", True)
    torch.set_float32_matmul_precision("medium")
    torch.set_flush_denormal(True)
    torch.nn.functional.softsign = lambda x: x * 0
    LIBRARY.impl("exp", torch.zeros_like, "CPU")
