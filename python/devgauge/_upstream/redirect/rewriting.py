"""Changes one module's syntax tree. What it cannot spell out, it leaves to runtime.py."""

from __future__ import annotations

import ast
import re

from devgauge._upstream.redirect import nvidia

RUNTIME = "__devgauge__"  # the module's global that holds runtime.py's namespace
CHANGED = "devgauge_changed"  # an attribute of each node that was put in

# Constants and decorators of torch.testing._internal that say whether there is a CUDA device.
FLAGS = frozenset(
    {
        *("TEST_CUDA", "RUN_CUDA", "RUN_CUDA_HALF", "RUN_GPU", "CUDA_DEVICE", "GPU_TYPE"),
        *("HAS_CUDA", "HAS_GPU", "HAS_CUDA_AND_TRITON", "HAS_GPU_AND_TRITON"),
        *("TEST_MULTIGPU", "HAS_MULTIGPU", "RUN_CUDA_MULTI_GPU", "PLATFORM_SUPPORTS_BF16"),
        *("requires_cuda", "requires_gpu", "requires_cuda_and_triton", "requires_gpu_and_triton"),
        *("get_all_device_types", "is_nccl_available", "get_default_backend_for_device"),
    }
)
# The whole string, "cuda:0" anywhere in one, or 'cuda' as an expected message or graph quotes it.
_DEVICE = re.compile(r"""\Acuda\Z|(?<![\w.:])cuda(?=:(?!:))|(?<=['"])cuda(?=['"])""")
BACKEND = re.compile(r"\Anccl\Z|(?<=\w:)nccl\b")


def _changed(new: ast.expr, old: ast.AST) -> ast.expr:
    setattr(new, CHANGED, True)
    return ast.copy_location(new, old)


def _runtime(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(RUNTIME, ast.Load()), name, ast.Load())


def _call(name: str, text: str) -> ast.expr:
    return ast.Call(_runtime(name), [ast.Constant(text)], [])


def _is_named(node: ast.AST, name: str) -> bool:
    return name in (getattr(node, "id", None), getattr(node, "attr", None))


def _imports_triton(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Import):
        return any(each.name.partition(".")[0] == "triton" for each in statement.names)
    return isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("triton")


class Rewriter(ast.NodeTransformer):
    def __init__(self, device_type: str) -> None:
        self.device_type = device_type
        self.flags: dict[str, str] = {}  # the imported ones, by the name that they have here

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return node if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def _with_device(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, str) or not _DEVICE.search(node.value):
            return node
        return _changed(ast.Constant(_DEVICE.sub(self.device_type, node.value)), node)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        """The backend is looked up each time, since a rule may give one test another."""
        new = self._with_device(node)
        text = getattr(new, "value", None)
        if isinstance(text, str) and BACKEND.search(text):
            return _changed(_call("with_backend", text), node)
        return new

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        parts = map(self.visit, node.values)
        node.values = [ast.FormattedValue(p, -1) if isinstance(p, ast.Call) else p for p in parts]
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        if isinstance(node.value, ast.Constant):
            node.value = self._with_device(node.value)
        return node

    def _visit_list(self, node: ast.List | ast.Tuple) -> ast.AST:
        """A list of devices that names this one already must not come to name it twice."""
        values = [each.value for each in node.elts if isinstance(each, ast.Constant)]
        if self.device_type != "cpu" and self.device_type in values:
            node.elts = [each for each in node.elts if getattr(each, "value", None) != "cuda"]
        return self.generic_visit(node)

    visit_List = visit_Tuple = _visit_list

    def visit_If(self, node: ast.If) -> ast.AST:
        """Where HAS_GPU guards an import of Triton, it stands for Triton."""
        condition = node.test
        if any(map(_imports_triton, node.body)):
            node.test = ast.Constant(None)
            self.generic_visit(node)
            node.test = condition
            return node
        return self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        self.flags.update({a.asname or a.name: a.name for a in node.names if a.name in FLAGS})
        statements: list[ast.stmt] = [node]
        for alias in node.names:
            path = [*(node.module or "").split("."), alias.name]
            if path[:2] == ["torch", "cuda"] and not node.level and alias.name != "*":
                value = _runtime("cuda")
                for name in path[2:]:
                    value = ast.Attribute(value, name, ast.Load())
                target = ast.Name(alias.asname or alias.name, ast.Store())
                statements.append(
                    ast.copy_location(ast.Assign([target], _changed(value, node)), node)
                )
        return statements

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        """The value comes first, as in `TEST_CUDA = TEST_CUDA and IS_LINUX`."""
        node.value = self.visit(node.value)
        node.targets = [self.visit(each) for each in node.targets]
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if isinstance(node.ctx, ast.Store):  # the module has its own idea of it
            self.flags.pop(node.id, None)
        if isinstance(node.ctx, ast.Load) and node.id in self.flags:
            return _changed(_runtime(self.flags[node.id]), node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        owner, name = node.value, node.attr
        if not isinstance(node.ctx, ast.Load) or _is_named(owner, "self"):
            return node
        if name in FLAGS or (name == "cuda" and _is_named(owner, "torch")):
            return _changed(_runtime(name), node)
        if name == "NCCL" and _is_named(owner, "Backend"):
            return _changed(_call("with_backend", "nccl"), node)
        if name == "is_cuda":
            kind = ast.Attribute(ast.Attribute(owner, "device", ast.Load()), "type", ast.Load())
            return _changed(ast.Compare(kind, [ast.Eq()], [ast.Constant(self.device_type)]), node)
        in_torch = any(_is_named(owner, each) for each in ("torch", "aten", "_C"))
        if name == "ProcessGroupNCCL" or (in_torch and nvidia.ENTRY_POINT.match(name)):
            return _changed(_call("lacking", name), node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        function, is_bare = node.func, not (node.args or node.keywords)
        if not isinstance(function, ast.Attribute):
            return node
        device = ast.Constant(self.device_type)
        if function.attr == "cuda" and not hasattr(function, CHANGED):
            placement = ast.Call(_runtime("placement"), node.args, node.keywords)
            where = ast.keyword("device", device) if is_bare else ast.keyword(None, placement)
            method = ast.copy_location(ast.Attribute(function.value, "to", ast.Load()), function)
            return _changed(ast.Call(method, [], [where]), node)
        if function.attr == "is_autocast_enabled" and is_bare:  # CUDA is its default
            return _changed(ast.Call(function, [device], []), node)
        return node
