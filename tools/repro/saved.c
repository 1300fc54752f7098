/* harness/ops/saved.c, as Python. */
#include <string.h>

#include "tools/repro/writer.h"

static int taker(const dg_row *row, size_t result) {
  return dg_parameter_index(row->schema, row->saved.items[result]);
}

static void add_operands(dg_text *text, const char *name, dg_sampler sampler) {
  const dg_expr *call = sampler.spec->row->forward;
  dg_value operands = dg_workspace_list(sampler.space, (int)call->items.count);
  sampler.owner = "forward";
  for (int i = 0; i < operands.count; i++)
    operands.items[i] = dg_evaluate(&sampler, call->items.items[i], NULL);
  dg_text_printf(text, "%s = ", name);
  dg_python_value(text, sampler.space, operands);
  dg_text_add(text, "\n");
}

static void add_forward(dg_text *text, const dg_expr *call) {
  dg_text_printf(text, "forward = lambda x: aten.%s(", call->name);
  for (size_t i = 0; i < call->items.count; i++) {
    const char *keyword = call->items.items[i]->keyword;
    dg_text_printf(text, "%s%s%sx[%zu]", i ? ", " : "", keyword ? keyword : "", keyword ? "=" : "",
                   i);
  }
  dg_text_add(text, ")\n");
}

void dg_script_own_saved(dg_judge *judge, const dg_input_spec *spec, dg_parts *parts) {
  const dg_row *row = spec->row;
  dg_workspace *space = &judge->space;
  dg_input_spec ordinary = *spec;
  for (int i = 0; i < DG_OPERAND_COUNT; i++) ordinary.operand_specs[i].set = DG_ORDINARY;
  dg_workspace_reset(space, judge->device->torch);
  dg_value cpu = dg_sample_forward(&(dg_sampler){.space = space, .spec = &ordinary}, false);
  if (space->status != DG_CALL_OK) {
    dg_text_add(&parts->trial, "own = None\n");
    return;
  }
  dg_text_add(&parts->host, "\n# What a forward op saves is private to each backend.\n");
  add_forward(&parts->host, row->forward);
  add_operands(&parts->host, "ordinary", (dg_sampler){.space = space, .spec = &ordinary});
  dg_text_add(&parts->host, "cpu_saved = forward(ordinary)\n");
  dg_text_add(&parts->trial, "own, read = on_device_or_none(forward, ordinary)\n" DG_UNMODED);
  dg_text_add(&parts->trial, "    if own");
  for (size_t i = 0; i < row->saved.count; i++) {
    if (taker(row, i) < 0) continue;
    dg_dtype dtype = dg_workspace_info(space, cpu.items[i]).array.dtype;
    dg_text_printf(&parts->trial, " and means_same(read[%zu], cpu_saved[%zu], %.4g)", i, i,
                   dg_saved_nearness(judge->device->profile, dtype));
  }
  dg_text_add(&parts->trial, ":\n        own = None\n");
  if (memcmp(ordinary.operand_specs, spec->operand_specs, sizeof ordinary.operand_specs) == 0)
    return;
  add_operands(&parts->host, "special", (dg_sampler){.space = space, .spec = spec});
  dg_text_add(&parts->trial, "own = own and on_device_or_none(forward, special)[0]\n");
}

void dg_script_pass_own_saved(dg_writer *w) {
  const dg_schema *form = w->row->forms[w->scenario->form];
  for (size_t result = 0; result < w->row->saved.count; result++) {
    for (int i = 0; i < (int)form->parameters.count; i++) {
      if (!is_out(w, form, i) && own_index(w, form, i) == taker(w->row, result))
        w->given[i] = SPELL(w, "own[%zu]", result);
    }
  }
}
