/* A script's assertions about what was read back, and the CPU's answers that they need. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/repro/writer.h"

static bool is_random(const dg_writer *w) {
  const dg_value narrow = w->reference->narrow;
  dg_array first = dg_workspace_info(w->space, narrow.count ? narrow.items[0] : dg_none()).array;
  return w->row->oracle == DG_ORACLE_RANDOM && !(w->scenario->spec.derived & DG_CAST_BACK) &&
         first.dtype && dg_array_count(&first);
}

/* The reference's; the judge's further draws take the next three. */
static uint64_t first_seed(const dg_writer *w) { return w->reference->inputs.key >> 33U; }

static bool has_property(const dg_writer *w) {
  return w->row->compare && !w->scenario->spec.backward;
}

static bool needs_dense(const dg_writer *w) {
  bool odd = w->row->compare || w->row->holds;
  for (size_t i = 0; i < w->mirror.returned.count; i++) odd |= !w->mirror.returned.items[i].strided;
  return odd;
}

/* As dg_comparable, for a Python list of results. */
static const char *comparable(dg_writer *w, const char *results, const char *cast) {
  const dg_value cpu = w->reference->cpu.results, flat = dg_flattened(w->space, cpu);
  bool nests = has_property(w), has_numbers = has_property(w);
  for (int i = 0; i < cpu.count; i++) nests |= cpu.items[i].kind == DG_VALUE_LIST;
  for (int i = 0; i < flat.count; i++) has_numbers |= dg_is_number(flat.items[i]);
  if (needs_dense(w)) results = SPELL(w, "densely(%s)", results);
  if (has_property(w)) results = SPELL(w, "compared(%s, %s)", results, cast);
  if (nests) results = SPELL(w, "flat(%s)", results);
  return has_numbers ? SPELL(w, "as_tensors(%s)", results) : results;
}

void dg_script_reference(dg_writer *w, const char *checks) {
  dg_script_on_cpu(w);
  if (has_property(w)) {
    SAY(w, "\ndef compared(out, cast):\n    return ");
    dg_python_property(w->text, w->reference, w->row->compare);
    SAY(w, "\n");
  }
  SAY(w, "\n");
  const char *usual = comparable(w, "on_cpu(same)", "same");
  if (is_random(w)) {
    SAY(w, "torch.manual_seed(%" PRIu64 ")\ncpu_draw = %s[0]\n", first_seed(w) + 3, usual);
    SAY(w, "torch.manual_seed(%" PRIu64 ")\n", first_seed(w));
  }
  if (strstr(checks, "usual")) SAY(w, "usual = %s\n", usual);
  if (strstr(checks, "exact[")) SAY(w, "exact = %s\n", comparable(w, "on_cpu(wide)", "wide"));
}

void dg_script_draws(dg_writer *w) {
  uint64_t seed = first_seed(w) + 1;
  if (!is_random(w)) return;
  SAY(w, "draws = []\nfor number in (%" PRIu64 ", None, %" PRIu64 ", %" PRIu64 "):\n", seed, seed,
      seed + 1);
  SAY(w, "    number is None or reseed(number)\n    draws.append(on_device())\n");
}

static void check_value(dg_writer *w, int index) {
  dg_dtype computed = dg_workspace_info(w->space, w->reference->narrow.items[index]).array.dtype;
  dg_dtype dtype = dg_expected_dtype(w->judge, w->scenario, index, computed);
  const char *got = SPELL(w, "got[%d]", index), *usual = SPELL(w, "usual[%d]", index);
  if ((w->scenario->spec.derived & DG_CAST_BACK) && dg_dtype_is_inexact(dtype)) {
    if (dg_dtype_table[dtype].kind != DG_KIND_COMPLEX) SAY(w, "assert not %s.is_complex()\n", got);
    SAY(w, "%s = %s.to(torch.%s)  # its dtype is the device's to choose\n", got, got,
        dg_dtype_table[dtype].name);
  }
  if (w->row->oracle >= DG_ORACLE_RANDOM || w->scenario->spec.spreads) {
    SAY(w, "check_kind(%s, torch.%s, %s.shape)\n", got, dg_dtype_table[dtype].name, usual);
    return;
  }
  dg_expectation expectation = dg_widest_expectation(w->judge, w->scenario, index, dtype);
  dg_script_compare(w, got, dtype, expectation.narrow ? SPELL(w, "exact[%d]", index) : usual, usual,
                    &expectation);
}

/* As the judge leaves a value of the device's own meaning to the op's `saved` case. */
static void check_unless_private(dg_writer *w, int index) {
  dg_dtype dtype = dg_workspace_info(w->space, w->reference->narrow.items[index]).array.dtype;
  SAY(w, "if not saves_its_own or means_same(got[%d], usual[%d], %.4g):\n", index, index,
      dg_saved_nearness(w->profile, dtype));
  dg_text block = {0}, *outer = w->text;
  w->text = &block;
  check_value(w, index);
  w->text = outer;
  dg_script_indent(outer, &block);
  dg_text_free(&block);
}

static bool has_negative_zero(const dg_array *array) {
  if (dg_dtype_table[array->dtype].kind != DG_KIND_FLOAT || !array->data) return false;
  for (int64_t i = 0; i < dg_array_count(array) && i < DG_VALUE_PERIOD; i++) {
    double value = 0;
    dg_numbers_read(array->dtype, array->data, i, 1, &value);
    if (value == 0 && signbit(value)) return true;
  }
  return false;
}

/* As dg_same_values. */
static void check_inputs(dg_writer *w) {
  for (size_t i = 0; i < w->uses.count && !w->scenario->freed && !w->scenario->spec.scribble; i++) {
    const dg_operand *operand = &w->mirror.operands.items[i];
    if (operand->written) continue;
    dg_array before = dg_workspace_info(w->space, operand->before).array;
    dg_dtype held = w->profile->computed_as[before.dtype];
    dg_expectation kept = {.wide = &before,
                           .exact = held == before.dtype,
                           .signed_zero = has_negative_zero(&before),
                           .epsilon = dg_dtype_table[held].epsilon};
    dg_script_compare(w, SPELL(w, "after[%zu]", i), before.dtype, SPELL(w, "buffers[%zu]", i), NULL,
                      &kept);
    dg_text_truncate(w->text, w->text->length - 1);
    SAY(w, "  # %s must not change\n", operand->name);
  }
}

void dg_script_checks(dg_writer *w) {
  const dg_input_spec *spec = &w->scenario->spec;
  const dg_value narrow = w->reference->narrow;
  bool holds = w->row->holds && !spec->backward && !spec->scribble;
  const char *out =
      *w->written && !spec->backward ? SPELL(w, "returned + [%s]", w->written) : "returned";
  if (holds) SAY(w, "out, cast = densely(%s), same\n", out);
  const char *got = comparable(w, holds ? "out" : out, "same");
  SAY(w, "got = %s\n", got);
  if (strstr(got, "flat("))
    SAY(w, "assert len(got) == %d, \"too many or too few\"\n", narrow.count);
  for (int i = 0; i < narrow.count; i++) {
    if (narrow.items[i].kind != DG_VALUE_TENSOR) continue;
    if (is_saved(w, i) == w->scenario->saved) {
      check_value(w, i);
    } else if (is_saved(w, i)) {
      check_unless_private(w, i);
    }
  }
  if (w->scenario->saved) return;
  if (spec->spreads) {
    SAY(w, "finite = [all(x.isfinite().all() for x in tensors_in(xs)) for xs in (got, usual)]\n");
    SAY(w,
        "assert finite != [True, False], \"every result is finite, though an operand is not\"\n");
  }
  if (holds) {
    SAY(w, "assert all(torch.as_tensor(x).all() for x in flat(");
    dg_python_property(w->text, w->reference, w->row->holds);
    SAY(w, ")), \"the result lacks a property\"\n");
  }
  check_inputs(w);
  if (!is_random(w)) return;
  SAY(w, "check_random(*[%s[0] for returned, after in draws], cpu_draw, usual[0], slack=%.4g)\n",
      comparable(w, out, "same"), 2 * dg_dtype_table[spec->dtype].epsilon);
}
