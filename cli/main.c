/* The `devgauge` command: finds the subcommand, prints help, and turns a status into an exit. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "base/text.h"
#include "cli/parser.h"

static void print_overview(FILE *to) {
  (void)fputs(
      "usage: devgauge COMMAND [OPTION...]\n\n"
      "Tests a PyTorch device backend against the CPU.\n\ncommands:\n",
      to);
  size_t count = 0;
  const dg_command *const *commands = dg_commands(&count);
  for (size_t i = 0; i < count; i++) {
    (void)fprintf(to, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
  }
  (void)fputs(
      "\nexamples:\n"
      "  devgauge devices\n"
      "  devgauge run --device sim --depth smoke --out out\n"
      "  devgauge run --help\n\n"
      "exit codes:\n"
      "  0  nothing unexpected, or the gate is met\n"
      "  1  an unexpected result, or the gate is not met\n"
      "  2  bad usage or a bad input file\n"
      "  3  the device or torch is not available\n"
      "  4  nothing was selected, or nothing selected was attempted\n",
      to);
}

static void print_help(const dg_command *command, dg_arena *arena) {
  printf("usage: devgauge %s %s\n\n%s\n\noptions:\n", command->name,
         command->usage ? command->usage : "", command->summary);
  dg_options options = dg_command_options(command, arena);
  for (size_t i = 0; i < options.count; i++) {
    const dg_option *option = options.items[i];
    printf("  %-20s %s%s\n",
           dg_arena_printf(arena, "%s %s", option->name, option->value ? option->value : ""),
           option->help, option->repeats ? " (repeatable)" : "");
  }
  if (command->examples) puts("\nexamples:");
  for (const char *line = command->examples; line && *line;) {
    size_t length = strcspn(line, "\n");
    printf("  %.*s\n", (int)length, line);
    line += length + (line[length] != '\0');
  }
}

static dg_status dispatch(char *const *words, int count, dg_arena *arena, dg_error *error) {
  if (count == 0) {
    print_overview(stderr);
    return DG_BAD_INPUT;
  }
  if (dg_equal(words[0], "--version")) {
    puts("devgauge " DG_VERSION);
    return DG_OK;
  }
  bool help =
      dg_equal(words[0], "--help") || dg_equal(words[0], "-h") || dg_equal(words[0], "help");
  if (help && count == 1) {
    print_overview(stdout);
    return DG_OK;
  }
  const dg_command *command = NULL;
  DG_TRY(dg_command_find(words[help ? 1 : 0], &command, error));
  dg_arguments arguments = {.arena = arena};
  dg_status parsed =
      help ? DG_OK : dg_command_parse(command, words + 1, count - 1, &arguments, error);
  help |= dg_argument(&arguments, "--help") != NULL;
  if (!help && command->prepare) command->prepare(&arguments);
  DG_TRY(parsed);
  if (!help) return command->run(&arguments, error);
  print_help(command, arena);
  return DG_OK;
}

int main(int argc, char **argv) {
  uselocale(dg_c_locale()); /* a user's library of tests may call setlocale as it loads */
  dg_arena arena = {0};
  dg_error error = {{0}};
  dg_status status = dispatch(argv + 1, argc - 1, &arena, &error);
  /* Output cut short, such as a baseline on a full disk, must not look like success. */
  if ((fflush(stdout) != 0 || ferror(stdout)) && status == DG_OK) {
    status = DG_FAIL(&error, DG_SYSTEM, "cannot write the output: %s", strerror(errno));
  }
  if (status != DG_OK && error.message[0]) {
    dg_text message = {0};
    dg_text_add_clean(&message, error.message, strlen(error.message));
    (void)fprintf(stderr, "devgauge: %s\n", dg_text_string(&message));
    dg_text_free(&message);
  }
  dg_arena_free(&arena);
  return status == DG_SYSTEM ? DG_BAD_INPUT : (int)status;
}
