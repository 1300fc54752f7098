#include "harness/supervise/resume.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"

/* `deaths` has a line for each worker that was in a case when its run died: its nonce, so that
 * none is counted twice, and the hash of the case's id. `boot` names the machine's current boot. */
static const char DEATHS[] = "deaths", BOOT[] = "boot", CHANNELS[] = "channel-*",
                  PAUSED[] = "paused";
enum { FILE_LIMIT = 16 << 20 };

/* A file that cannot be read counts as empty. */
static void read_file(const char *path, dg_text *contents) {
  dg_error ignored;
  if (dg_file_read(path, FILE_LIMIT, contents, &ignored) != DG_OK) dg_text_clear(contents);
}

static dg_strings list(const char *folder, const char *pattern, dg_arena *arena) {
  dg_strings paths = {0};
  dg_error ignored;
  return dg_folder_list(folder, pattern, arena, &paths, &ignored) == DG_OK ? paths
                                                                           : (dg_strings){0};
}

static void remove_all(const char *folder, const char *pattern) {
  dg_arena arena = {0};
  dg_strings paths = list(folder, pattern, &arena);
  for (size_t i = 0; i < paths.count; i++) unlink(paths.items[i]);
  dg_arena_free(&arena);
}

static void read_boot(dg_text *boot) { read_file(dg_boot_id_file(), boot); }

static void note_death(uint64_t nonce, uint64_t hash, dg_text *deaths) {
  char line[40];
  snprintf(line, sizeof line, "%016" PRIx64 " %016" PRIx64 "\n", nonce, hash);
  if (!strstr(dg_text_string(deaths), line)) dg_text_add(deaths, line);
}

static void read_channel(const dg_channel *channel, const dg_plan *plan,
                         void (*found)(void *user, dg_result *result), void *user,
                         dg_text *deaths) {
  if (channel->options.rerun) {
    if (channel->begun) note_death(channel->nonce, DG_RERUNS_HASH, deaths);
    return;
  }
  dg_cursor jobs = dg_batch_start(channel->nonce, channel->batch);
  dg_cursor results = jobs;
  dg_text buffer = {0};
  dg_text description = {0};
  dg_result result = {.description = dg_channel_get_description(channel, jobs, &description)};
  dg_job_message message;
  for (uint32_t begun = 1; dg_channel_get_message(channel, &jobs, &buffer, &message); begun++) {
    if (message.index >= plan->count || !dg_equal(plan->cases[message.index].id, message.job.id))
      break;
    if (!dg_channel_get_result(channel, &results, &result) || result.index != message.index) {
      if (channel->begun != begun) break;
      if (dg_channel_get_note(channel, results, message.index, &result)) {
        found(user, &result);
      } else {
        note_death(channel->nonce, dg_id_hash(message.job.id), deaths);
      }
      break;
    }
    found(user, &result);
  }
  dg_text_free(&buffer);
  dg_text_free(&description);
  dg_observation_free(&result.seen);
}

static void count_deaths(const char *lines, dg_ids *suspects) {
  for (const char *at = lines; (at = strchr(at, ' ')); at++) {
    uint64_t hash = strtoull(at, NULL, 16);
    int count = hash ? dg_ids_get(suspects, hash) : UINT8_MAX;
    if (count < UINT8_MAX) dg_ids_put(suspects, hash, count < 0 ? 1 : count + 1);
  }
}

static bool machine_fell(const char *folder, dg_arena *arena) {
  dg_text then = {0};
  dg_text now = {0};
  read_file(dg_arena_printf(arena, "%s/%s", folder, BOOT), &then);
  read_boot(&now);
  bool fell =
      then.length && !dg_equal(then.data, PAUSED) && !dg_equal(then.data, dg_text_string(&now));
  dg_text_free(&then);
  dg_text_free(&now);
  return fell;
}

dg_status dg_state_recover(const char *folder, const dg_plan *plan,
                           void (*found)(void *user, dg_result *result), void *user,
                           dg_resume_state *resumed, dg_error *error) {
  dg_arena arena = {0};
  dg_text deaths = {0};
  dg_text bytes = {0};
  const char *deaths_path = dg_arena_printf(&arena, "%s/%s", folder, DEATHS);
  read_file(deaths_path, &deaths);
  size_t known = deaths.length;
  dg_strings channels = list(folder, CHANNELS, &arena);
  for (size_t i = 0; i < channels.count; i++) {
    dg_text_clear(&bytes);
    read_file(channels.items[i], &bytes);
    if (bytes.length < sizeof(dg_channel)) continue;
    read_channel((const dg_channel *)(void *)bytes.data, plan, found, user, &deaths);
  }
  count_deaths(dg_text_string(&deaths), &resumed->suspects);
  resumed->machine_fell = machine_fell(folder, &arena);
  dg_status status = DG_OK;
  if (deaths.length > known) status = dg_file_write(deaths_path, deaths.data, deaths.length, error);
  dg_text_free(&bytes);
  dg_text_free(&deaths);
  dg_arena_free(&arena);
  return status;
}

static dg_status write_boot(const char *folder, const char *text, dg_error *error) {
  dg_arena arena = {0};
  dg_status status =
      dg_file_write(dg_arena_printf(&arena, "%s/%s", folder, BOOT), text, strlen(text), error);
  dg_arena_free(&arena);
  return status;
}

dg_status dg_state_begin(const char *folder, dg_error *error) {
  DG_TRY(dg_folder_make(folder, error));
  remove_all(folder, CHANNELS);
  remove_all(folder, DG_PRECEDENTS_FILE); /* the device may have been mended since */
  dg_text boot = {0};
  read_boot(&boot);
  dg_status status = write_boot(folder, boot.length ? boot.data : "unknown", error);
  dg_text_free(&boot);
  return status;
}

void dg_state_pause(const char *folder) {
  dg_error ignored;
  write_boot(folder, PAUSED, &ignored);
}

void dg_state_remove(const char *folder) {
  remove_all(folder, CHANNELS);
  remove_all(folder, DG_PRECEDENTS_FILE);
  remove_all(folder, DEATHS);
  remove_all(folder, BOOT);
  rmdir(folder);
}
