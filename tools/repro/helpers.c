/* The functions that scripts share. A script gets only those that it calls. */
#include <string.h>

#include "tools/repro/script.h"

static const struct {
  const char *mention, *source;
} HELPERS[] = {
    {"sampled(",
     "def sampled(dtype, shape, pool, kept):\n"
     "    picks = torch.randint(len(pool), shape, generator=chance)\n"
     "    values = torch.tensor(pool, dtype=dtype)[picks]\n"
     "    for index, value in kept.items():\n"
     "        values.view(-1)[index] = value\n"
     "    return values\n"},
    {"distinct(torch.",
     "def distinct(dtype, shape, low, high):\n"
     "    count = torch.Size(shape).numel()\n"
     "    values = torch.linspace(low, high, count, dtype=torch.float64).to(dtype)\n"
     "    return values[torch.randperm(count, generator=chance)].reshape(shape)\n"},
    {"listed(",
     "def listed(dtype, shape, values):\n"
     "    return torch.tensor(values, dtype=dtype).reshape(shape)\n"},
    {"(wide",
     "def wide(x):\n"
     "    if isinstance(x, list):\n"
     "        return [wide(item) for item in x]\n"
     "    if isinstance(x, torch.dtype):\n"
     "        return torch.cdouble if x.is_complex else torch.double if x.is_floating_point else "
     "x\n"
     "    return x if x is None else x.to(wide(x.dtype), copy=True)\n"},
    {"(same",
     "def same(x):\n"
     "    if isinstance(x, list):\n"
     "        return [same(item) for item in x]\n"
     "    return x.clone() if torch.is_tensor(x) else x\n"},
    {"put(",
     "buffers = []\n"
     "def put(values, strides=None, offset=0, extent=0, written=False):\n"
     "    \"\"\"Copies a dense buffer to the device, and makes the view there.\"\"\"\n"
     "    before, place = values.clone(), (values.shape, strides, offset)\n"
     "    if extent:\n"
     "        before = torch.full([extent], 91).to(values.dtype)\n"
     "        once = tuple(slice(None if stride else 1) for stride in strides)\n"
     "        before.as_strided(*place)[once] = values[once]\n"
     "    buffer = before.to(device, copy=True)\n"
     "    view = buffer.as_strided(*place) if extent else buffer\n"
     "    buffers.append((buffer, before, place, view if written else None))\n"
     "    return view\n"},
    {"check_buffers(",
     "def check_buffers():\n"
     "    for buffer, before, place, written in buffers:\n"
     "        after = buffer.detach().cpu()\n"
     "        if written is not None:\n"
     "            if place[1] is None or written.shape != place[0]:\n"
     "                continue\n"
     "            before.as_strided(*place).copy_(after.as_strided(*place))\n"
     "        kept = (after == before) | (after != after) & (before != before)\n"
     "        assert kept.all(), \"an input, or the memory round a destination, changed\"\n"},
    {"check_unshared(",
     "def check_unshared(result):\n"
     "    taken = [buffer.data_ptr() for buffer, *_ in buffers]\n"
     "    assert result.untyped_storage().data_ptr() not in taken, \"it shares an input's "
     "memory\"\n"},
    {"check(",
     "def check(got, exact, usual, rtol, atol):\n"
     "    \"\"\"Each value must be near the reference, or near the CPU's answer in its "
     "dtype.\"\"\"\n"
     "    assert got.shape == exact.shape, f\"the shape is {got.shape}, not {exact.shape}\"\n"
     "    got, usual = got.to(exact.dtype), usual.to(got.dtype).to(exact.dtype)\n"
     "    near = [(got == it) | (got != got) & (it != it) for it in (exact, usual)]\n"
     "    if rtol or atol:\n"
     "        near += [torch.isclose(got, it, rtol, atol) for it in (exact, usual)]\n"
     "        near += [~got.isfinite() & ~usual.isfinite() & got.is_complex()]\n"
     "    wrong = ~torch.stack(near).any(0)\n"
     "    assert not wrong.any(), f\"got {got[wrong]}, expected {exact[wrong]}\"\n"},
    {"check_random(",
     "def check_random(draw, draw_on_cpu):\n"
     "    first, second, again, other = (\n"
     "        draw() for seed in (1, None, 1, 2) if not seed or torch.manual_seed(seed))\n"
     "    expected = draw_on_cpu()\n"
     "    assert first.equal(again), \"the same seed gives different values\"\n"
     "    if (expected != draw_on_cpu()).sum() >= 128:\n"
     "        assert not first.equal(second) and not first.equal(other), \"the values repeat\"\n"
     "    got, expected = (x.real.double().flatten()[-131072:] for x in (first, expected))\n"
     "    cuts = expected.sort().values[:: len(expected) // 64 + 1, None]\n"
     "    for count in {len(got), min(len(got), 67)} - {0}:\n"
     "        lead = (got[-count:] <= cuts).sum(1) - (expected[-count:] <= cuts).sum(1)\n"
     "        gap = lead.abs().max() / count\n"
     "        assert gap <= (26.3 / count) ** 0.5 + 0.016, \"not distributed as on the CPU\"\n"},
    {"host(",
     "def host(x):\n"
     "    if isinstance(x, (list, tuple)):\n"
     "        return [host(item) for item in x]\n"
     "    return x.detach().cpu() if torch.is_tensor(x) else x\n"},
    {"as_tensors(",
     "def as_tensors(values):\n"
     "    dtypes = {bool: torch.bool, int: torch.long, float: torch.double, complex: "
     "torch.cdouble}\n"
     "    return [torch.tensor(x, dtype=dtypes[type(x)]) if type(x) in dtypes else x\n"
     "            for x in values]\n"},
    {"flat(",
     "def flat(x):\n"
     "    if isinstance(x, (list, tuple)):\n"
     "        return [leaf for item in x for leaf in flat(item)]\n"
     "    return [x]\n"},
};

void dg_script_preamble(const char *body, dg_text *script) {
  dg_text_add(script, "aten, inf, nan = torch.ops.aten, float(\"inf\"), float(\"nan\")\n");
  if (strstr(body, "sampled(") || strstr(body, "distinct(torch.") || strstr(body, "=chance"))
    dg_text_add(script, "chance = torch.Generator().manual_seed(0)\n");
  for (size_t i = 0; i < DG_COUNT(HELPERS); i++) {
    if (strstr(body, HELPERS[i].mention)) dg_text_printf(script, "\n%s", HELPERS[i].source);
  }
}
