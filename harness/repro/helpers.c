/* The functions that scripts share. A script gets only those that it calls. */
#include <string.h>

#include "harness/repro/script.h"

static const struct {
  const char *mention, *source;
} HELPERS[] = {
    {"tiled(",
     "def tiled(dtype, shape, pattern, kept):\n"
     "    count = torch.Size(shape).numel()\n"
     "    values = torch.tensor(pattern, dtype=dtype).repeat(count // len(pattern) + 1)[:count]\n"
     "    for index, value in kept.items():\n"
     "        values[index] = value\n"
     "    return values.reshape(shape).clone()\n"},
    {"tensor(torch.",
     "def tensor(dtype, shape, values):\n"
     "    return torch.tensor(values, dtype=dtype).reshape(shape)\n"},
    {"(wide",
     "def wide(x):\n"
     "    if isinstance(x, torch.dtype):\n"
     "        return torch.complex128 if x.is_complex else torch.float64 if x.is_floating_point "
     "else x\n"
     "    return [wide(item) for item in x] if isinstance(x, list) else x if x is None else "
     "x.to(wide(x.dtype), copy=True)\n"},
    {"(same",
     "def same(x):\n"
     "    return [same(item) for item in x] if isinstance(x, list) else x.clone() if "
     "torch.is_tensor(x) else x\n"},
    {"put(",
     "buffers = []\n"
     "def put(values, strides=None, offset=0, extent=0, written=False):\n"
     "    \"\"\"Copies a dense buffer to the device, and makes the view there.\"\"\"\n"
     "    before, where = values.clone(), ...\n"
     "    if extent:\n"
     "        where = torch.arange(extent).as_strided(values.shape, strides, offset)\n"
     "        before = torch.full([extent], 91).to(values.dtype)\n"
     "        before[where] = values\n"
     "    buffer = before.to(device, copy=True)\n"
     "    view = buffer.as_strided(values.shape, strides, offset) if extent else buffer\n"
     "    buffers.append((buffer, before, where, view if written else None))\n"
     "    return view\n"},
    {"check_buffers(",
     "def check_buffers():\n"
     "    for buffer, before, where, written in buffers:\n"
     "        if written is not None and where is ...:\n"
     "            continue\n"
     "        if written is not None:\n"
     "            before[where] = written.cpu()\n"
     "        torch.testing.assert_close(buffer.cpu(), before, rtol=0, atol=0, equal_nan=True,\n"
     "                                   msg=\"an input, or the memory round a destination, "
     "changed\")\n"},
    {"check(",
     "def check(got, exact, usual, rtol, atol):\n"
     "    \"\"\"Each value must be near the reference, or near the CPU's answer in its own "
     "dtype.\"\"\"\n"
     "    assert got.shape == exact.shape, f\"the shape is {got.shape}, not {exact.shape}\"\n"
     "    got, usual = got.to(exact.dtype), usual.to(exact.dtype)\n"
     "    near = [(got == it) | (got != got) & (it != it) for it in (exact, usual)]\n"
     "    if rtol or atol:\n"
     "        near += [torch.isclose(got, it, rtol, atol) for it in (exact, usual)]\n"
     "    wrong = ~torch.stack(near).any(0)\n"
     "    assert not wrong.any(), f\"{int(wrong.sum())} values differ: got {got[wrong]}, expected "
     "{exact[wrong]}\"\n"},
    {"check_random(",
     "def check_random(draw, expected):\n"
     "    first, second, again, other = (torch.manual_seed(seed) and draw() if seed else draw() "
     "for seed in (1, 0, 1, 2))\n"
     "    assert first.equal(again), \"the same seed gives different values\"\n"
     "    assert first.numel() < 1000 or not (first.equal(second) or first.equal(other)), \"the "
     "values repeat\"\n"
     "    got, expected = ((torch.view_as_real(x) if x.is_complex() else x).double().flatten() for "
     "x in (first, expected))\n"
     "    cuts = expected.sort().values[:: len(expected) // 64 + 1, None]\n"
     "    for count in (len(got), min(len(got), 67)):\n"
     "        gap = ((got[-count:] <= cuts).sum(1) - (expected[-count:] <= "
     "cuts).sum(1)).abs().max() / count\n"
     "        assert gap <= (26.3 / count) ** 0.5 + 0.016, \"the values are not distributed as on "
     "the CPU\"\n"},
    {"host(",
     "def host(x):\n"
     "    return [host(item) for item in x] if isinstance(x, (list, tuple)) else x.detach().cpu() "
     "if torch.is_tensor(x) else x\n"},
    {"tensors(",
     "def tensors(values):\n"
     "    dtypes = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: "
     "torch.complex128}\n"
     "    return [torch.tensor(x, dtype=dtypes[type(x)]) if type(x) in dtypes else x for x in "
     "values]\n"},
    {"flat(",
     "def flat(x):\n"
     "    return [leaf for item in x for leaf in flat(item)] if isinstance(x, (list, tuple)) else "
     "[x]\n"},
};

void dg_script_preamble(const char *body, dg_text *script) {
  dg_text_add(script, "aten, inf, nan = torch.ops.aten, float(\"inf\"), float(\"nan\")\n");
  for (size_t i = 0; i < DG_COUNT(HELPERS); i++) {
    if (strstr(body, HELPERS[i].mention)) dg_text_printf(script, "\n%s", HELPERS[i].source);
  }
}
