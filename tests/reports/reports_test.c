/* Seeded properties of records, runs, baselines and the gate. */
#include "base/file.h"
#include "model/reason.h"
#include "reports/changes.h"
#include "reports/dashboard.h"
#include "reports/gate.h"
#include "tests/support/unit.h"

#define PICK(array) ((array)[unit_random() % DG_COUNT(array)])

static const char *random_text(dg_arena *arena, bool any_bytes) {
  static const char *const pieces[] = {"a",
                                       "out=",
                                       ",",
                                       " ",
                                       "{",
                                       "}",
                                       "|",
                                       "#",
                                       "@",
                                       "\\",
                                       "\\x41",
                                       "\"",
                                       "/",
                                       "\n",
                                       "\t",
                                       "é",
                                       "\xe2\x80\xa8",
                                       "float32",
                                       "<",
                                       "7"};
  const char *text = "t";
  for (uint64_t left = unit_random() % 5; left > 0; left--) {
    char byte[2] = {(char)unit_random()};
    text =
        dg_arena_printf(arena, "%s%s", text, any_bytes && unit_random() % 2 ? byte : PICK(pieces));
  }
  return text;
}

static void assert_reads_as_clean(const char *read, const char *written) {
  dg_text clean = {0};
  dg_text_add_clean(&clean, written, strlen(written));
  ck_assert_str_eq(read, clean.data);
  dg_text_free(&clean);
}

TEST(any_record_is_one_line_of_json_that_reads_back) {
  dg_arena arena = {0};
  dg_text line = {0};
  dg_error error;
  for (int round = 0; round < 1000; round++) {
    dg_record written = {.id = random_text(&arena, true),
                         .suite = "core",
                         .dtype = (dg_dtype)(unit_random() % DG_DTYPE_COUNT),
                         .status = (dg_verdict)(unit_random() % DG_VERDICT_COUNT),
                         .reason = random_text(&arena, true),
                         .failure = round % 2 ? DG_CRASH : DG_PASS,
                         .needed = (unsigned)(unit_random() % 4),
                         .checks = (uint32_t)(unit_random() >> (32 + unit_random() % 32)),
                         .seconds = (double)(unit_random() % 100000000) / 1e6,
                         .measured.rtol = round % 10 ? 0 : 1.0 / 3};
    dg_text_clear(&line);
    dg_record_format(&written, &line);
    ck_assert_ptr_eq(strchr(line.data, '\n'), line.data + line.length - 1);
    json_t *object = json_loads(line.data, 0, NULL);
    ck_assert_msg(object, "not JSON: %s", line.data);
    json_decref(object);

    dg_record read;
    ASSERT_OK(dg_record_parse(line.data, line.length, (dg_location){0}, &arena, &read, &error),
              error);
    assert_reads_as_clean(read.id, written.id);
    assert_reads_as_clean(read.reason, written.reason);
    ck_assert(read.dtype == written.dtype && read.status == written.status &&
              read.checks == written.checks);
    ck_assert(read.seconds == written.seconds && read.measured.rtol == written.measured.rtol);
    ck_assert_int_eq(read.failure, read.status == DG_XFAIL ? written.failure : DG_PASS);
    ck_assert_uint_eq(read.needed, dg_verdict_is_passing(read.status) ? written.needed : 0);
    size_t cut = unit_random() % (line.length - 1);
    ck_assert_int_eq(dg_record_parse(line.data, cut, (dg_location){0}, &arena, &read, &error),
                     DG_BAD_INPUT);
  }
  dg_text_free(&line);
  dg_arena_free(&arena);
}

/* Empty if the line is refused. */
static const char *written_again(const char *line, dg_arena *arena) {
  dg_record record;
  dg_error error;
  dg_text text = {0};
  if (dg_record_parse(line, strlen(line), (dg_location){0}, arena, &record, &error) == DG_OK)
    dg_record_format(&record, &text);
  const char *again = dg_arena_strdup(arena, dg_text_string(&text));
  dg_text_free(&text);
  return again;
}

TEST(a_failure_reads_alike_on_the_quick_path_and_through_jansson) {
  const dg_record failure = {.id = "a",
                             .suite = "core",
                             .status = DG_FAILED,
                             .detail = "x\n\"y\\",
                             .measured = {1.5e-5, 20},
                             .evidence = {.symptom = DG_NAN,
                                          .blame = DG_BLAME_CAST,
                                          .extent = {3, 35, 4.2e-8, DG_FLOAT32, DG_ONLY_TAIL},
                                          .texts = {"b", "c", "d", "e"}}};
  static const char bytes[] = "019.e-+,:{}\"\\nt";
  dg_arena arena = {0};
  dg_text line = {0};
  dg_record_format(&failure, &line);
  ck_assert_str_eq(written_again(line.data, &arena), line.data);
  for (size_t at = 0; at + 1 < line.length; at++) {
    for (const char *byte = bytes; *byte; byte++) {
      /* A leading space keeps a line off the quick path. */
      char *spaced = dg_arena_printf(&arena, " %s", line.data);
      spaced[at + 1] = *byte;
      if (!dg_equal(written_again(spaced + 1, &arena), written_again(spaced, &arena)))
        ck_abort_msg("read in two ways: %s", spaced);
    }
  }
  dg_text_free(&line);
  dg_arena_free(&arena);
}

TEST(evidence_reads_back) {
  const dg_failure_evidence all[] = {
      {.texts[DG_CULPRIT] = "_neg_view_copy"},
      {.symptom = DG_NAN,
       .blame = DG_BLAME_CAST,
       .extent = {3, (int64_t)1 << 33, 4.2e-8, DG_FLOAT32, DG_ONLY_TAIL},
       .texts = {"float32>int64", "elements>100", "core/a/b/\"c\"", "core/d"}}};
  dg_arena arena = {0};
  dg_text line = {0};
  dg_error error;
  for (const dg_failure_evidence *given = all; given < all + DG_COUNT(all); given++) {
    dg_record read = {.id = "a", .suite = "core", .status = DG_XFAIL, .evidence = *given};
    dg_text_clear(&line);
    dg_record_format(&read, &line);
    ASSERT_OK(dg_record_parse(line.data, line.length, (dg_location){0}, &arena, &read, &error),
              error);
    ck_assert(read.evidence.symptom == given->symptom && read.evidence.blame == given->blame);
    const dg_extent *a = &read.evidence.extent, *b = &given->extent;
    ck_assert(a->wrong == b->wrong && a->total == b->total && a->error == b->error);
    ck_assert(a->precision == b->precision && a->pattern == b->pattern);
    for (int i = 0; i < DG_EVIDENCE_TEXTS; i++)
      ck_assert_pstr_eq(read.evidence.texts[i], given->texts[i]);
  }
  dg_text_free(&line);
  dg_arena_free(&arena);
}

TEST(a_flood_of_detail_keeps_both_its_ends) {
  dg_text flood = {0};
  dg_text line = {0};
  dg_text_printf(&flood, "first%*slast", 5 << 20, "");
  dg_record_format(&(dg_record){.id = "a", .suite = "a", .detail = flood.data}, &line);
  ck_assert_uint_lt(line.length, DG_RECORD_STRING_LIMIT + 200);
  ck_assert(strstr(line.data, "\"first ") && strstr(line.data, " last\""));
  dg_text_free(&flood);
  dg_text_free(&line);
}

TEST(causes_ignore_what_varies_from_case_to_case) {
  dg_text cause = {0};
  dg_record_cause(
      &(dg_record){
          .dtype = DG_FLOAT16,
          .reason = "aten::conv2d.out in float16, not int8: 1,024 off by -1.5e-05 at 0x7f3a\nmore"},
      &cause);
  ck_assert_str_eq(cause.data, "OP in DTYPE, not int8: N off by N at N");
  dg_text_free(&cause);
}

typedef DG_LIST_OF(dg_record) records;

/* Ids of each shape that a baseline folds, and of shapes that it must leave alone. */
static records random_records(dg_arena *arena) {
  static const dg_verdict statuses[] = {DG_PASS,   DG_PASS, DG_PASS,        DG_PASS,
                                        DG_FAILED, DG_SKIP, DG_UNSUPPORTED, DG_CRASH};
  records made = {0};
  for (int op = 0; op < 4; op++) {
    const char *name = dg_arena_printf(arena, "core/op%d%s", op, random_text(arena, false));
    for (int scenario = 0; scenario < 5; scenario++) {
      const char *tail =
          scenario ? dg_arena_printf(arena, "/%d%s", scenario, random_text(arena, false)) : "";
      for (dg_dtype dtype = DG_INT64; dtype <= DG_FLOAT32; dtype++) {
        dg_record one = {
            .suite = "core", .op = name, .dtype = dtype, .status = PICK(statuses), .checks = 1};
        one.id = dg_arena_printf(arena, "%s%s%s%s", name, op % 2 ? "/" : "_",
                                 dg_dtype_table[dtype].name, tail);
        DG_PUSH(arena, &made, one);
      }
    }
  }
  return made;
}

static const char *store(const char *name, const records *all, dg_run *run) {
  const char *folder = unit_path(name);
  dg_error error;
  dg_text lines = {0};
  for (size_t i = 0; i < all->count; i++) dg_record_format(&all->items[i], &lines);
  ASSERT_OK(dg_folder_make(folder, &error), error);
  unit_file(dg_arena_printf(&run->arena, "%s/" DG_RESULTS_FILE, name), dg_text_string(&lines));
  run->device = "acme";
  run->complete = true;
  run->planned = all->count;
  ASSERT_OK(dg_run_finish(run, folder, &error), error);
  dg_text_free(&lines);
  return folder;
}

static void baseline_of(const records *all, bool fold_all, dg_baseline *baseline) {
  dg_run run = {0};
  dg_text text = {0};
  dg_error error;
  const char *folder = store("before", all, &run);
  ASSERT_OK(dg_baseline_format(&run, folder, fold_all, &text, &error), error);
  ASSERT_OK(dg_baseline_parse(&text, "baseline", baseline, &error), error);
  dg_text_free(&text);
  dg_run_free(&run);
}

TEST(a_baseline_holds_exactly_its_runs_cases) {
  dg_arena arena = {0};
  for (int round = 0; round < 20; round++) {
    records all = random_records(&arena);
    dg_baseline baseline = {0};
    baseline_of(&all, round % 2, &baseline);
    ck_assert_uint_eq(baseline.cases.count, all.count);
    ck_assert_uint_lt(baseline.patterns.count, all.count);
    for (size_t i = 0; i < all.count; i++) {
      dg_verdict status = DG_VERDICT_COUNT;
      dg_baseline_status(&baseline, dg_id_hash(all.items[i].id), &status);
      ck_assert_int_eq(status, all.items[i].status);
    }
    dg_baseline_free(&baseline);
  }
  dg_arena_free(&arena);
}

static dg_status judge(const dg_baseline *baseline, const dg_run *run, const char *folder) {
  dg_text findings = {0};
  dg_error error;
  dg_status verdict =
      dg_gate_judge(&(dg_gate){.baseline = baseline}, run, folder, &findings, &error);
  dg_text_free(&findings);
  return verdict;
}

TEST(skipping_a_case_never_raises_the_score_and_skipping_a_pass_fails_the_gate) {
  dg_arena arena = {0};
  records all = random_records(&arena);
  dg_baseline baseline = {0};
  baseline_of(&all, false, &baseline);
  dg_counts before = {0};
  for (size_t i = 0; i < all.count; i++) dg_counts_add(&before, &all.items[i], false);
  for (size_t i = 0; i < all.count; i += 3) {
    dg_verdict was = all.items[i].status;
    all.items[i].status = DG_SKIP;
    dg_run run = {0};
    const char *folder = store("after", &all, &run);
    ck_assert_double_le(dg_counts_percent(&run.tally.total, DG_SCORE).value,
                        dg_counts_percent(&before, DG_SCORE).value);
    ck_assert_int_eq(judge(&baseline, &run, folder), was == DG_PASS ? DG_UNEXPECTED : DG_OK);
    all.items[i].status = was;
    dg_run_free(&run);
  }
  dg_baseline_free(&baseline);
  dg_arena_free(&arena);
}

TEST(a_shard_tells_a_case_that_is_gone_from_one_in_another_shard) {
  dg_arena arena = {0};
  records all = random_records(&arena);
  all.items[0].status = DG_PASS;
  dg_baseline baseline = {0};
  baseline_of(&all, false, &baseline);
  records mine = {0};
  dg_ids others = {0};
  for (size_t i = 1; i < all.count; i++) {
    if (unit_random() % 2) {
      DG_PUSH(&arena, &mine, all.items[i]);
    } else {
      dg_ids_put(&others, dg_id_hash(all.items[i].id), 0);
    }
  }
  dg_run run = {.selection = {.shard = 1, .shards = 2}};
  const char *folder = store("shard", &mine, &run);
  dg_error error;
  ASSERT_OK(dg_other_cases_write(folder, &others, true, &error), error);
  ck_assert_int_eq(judge(&baseline, &run, folder), DG_UNEXPECTED);
  dg_ids_put(&others, dg_id_hash(all.items[0].id), 0);
  ASSERT_OK(dg_other_cases_write(folder, &others, true, &error), error);
  ck_assert_int_eq(judge(&baseline, &run, folder), DG_OK);
  dg_ids_free(&others);
  dg_run_free(&run);
  dg_baseline_free(&baseline);
  dg_arena_free(&arena);
}

TEST(a_run_reads_back_as_the_same_run) {
  dg_run run = {.hardware = "Acme 9000",
                .started = 1767225600,
                .plan_digest = UINT64_MAX - 1,
                .selection = {.seed = UINT64_MAX,
                              .depth = DG_DEEP,
                              .shard = 2,
                              .shards = 3,
                              .dtypes = DG_DTYPE_BIT(DG_INT8)}};
  DG_PUSH(&run.arena, &run.selection.ops, "mm");
  DG_PUSH(&run.arena, &run.vendor_versions, "torch_acme=1.2=b");
  records all = random_records(&run.arena);
  dg_run read = {0};
  dg_error error;
  ASSERT_OK(dg_run_load(store("out", &all, &run), &read, &error), error);
  ASSERT_OK(dg_run_check_same(&run, &read, true, &error), error);
  ck_assert(read.started == run.started && read.plan_digest == run.plan_digest);
  ck_assert_str_eq(read.vendor_versions.items[0], "torch_acme=1.2=b");
  read.hardware = "Acme 8000";
  ck_assert_int_eq(dg_run_check_same(&run, &read, true, &error), DG_BAD_INPUT);
  dg_run_free(&read);
  dg_run_free(&run);
}

TEST(every_format_writes_any_runs) {
  dg_report_format *const formats[] = {dg_report_html, dg_report_markdown, dg_report_junit,
                                       dg_report_csv, dg_report_crcr};
  dg_arena arena = {0};
  dg_stored_runs runs = {0};
  for (int i = 0; i < 3; i++) {
    records all = i == 0 ? (records){0} : random_records(&arena);
    dg_run *run = DG_NEW(&arena, dg_run, 1);
    run->started = 1 + i;
    dg_stored_run stored = {store(dg_arena_printf(&arena, "%d", i), &all, run), run};
    DG_PUSH(&arena, &runs, stored);
  }
  for (size_t i = 0; i < DG_COUNT(formats); i++) {
    dg_text written = {0};
    dg_error error;
    ASSERT_OK(dg_report_to_file(formats[i], &runs, unit_path("report"), &error), error);
    ASSERT_OK(dg_file_read(unit_path("report"), 1 << 20, &written, &error), error);
    ck_assert(strstr(written.data, "core/op"));
    dg_text_free(&written);
  }
  dg_stored_runs_free(&runs);
  dg_arena_free(&arena);
}
