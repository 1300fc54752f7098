#include "cli/parser.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/options.h"

enum { MOST_COMMANDS = 64 };

static const dg_command *commands[MOST_COMMANDS];
static size_t command_count;

void dg_command_register(const dg_command *command) {
  assert(command_count < MOST_COMMANDS);
  size_t at = command_count++;
  for (; at > 0 && strcmp(commands[at - 1]->name, command->name) > 0; at--) {
    commands[at] = commands[at - 1];
  }
  commands[at] = command;
}

const dg_command *const *dg_commands(size_t *count) {
  size_t internal = 0; /* their names start with _, which sorts before every lower-case letter */
  while (internal < command_count && commands[internal]->name[0] == '_') internal++;
  *count = command_count - internal;
  return commands + internal;
}

dg_status dg_command_find(const char *name, const dg_command **command, dg_error *error) {
  const char *names[MOST_COMMANDS];
  for (size_t i = 0; i < command_count; i++) {
    *command = commands[i];
    if (dg_equal(commands[i]->name, name)) return DG_OK;
    names[i] = commands[i]->name[0] == '_' ? NULL : commands[i]->name;
  }
  return DG_FAIL(error, DG_BAD_INPUT, "unknown command '%s'; did you mean '%s'?", name,
                 dg_nearest_spelling(name, names, command_count));
}

static void add_options(const dg_option *option, dg_arena *arena, dg_options *options) {
  for (; option && option->name; option++) DG_PUSH(arena, options, option);
}

dg_options dg_command_options(const dg_command *command, dg_arena *arena) {
  static const dg_option help = {.name = "--help", .help = "print this help"};
  dg_options options = {0};
  add_options(command->options, arena, &options);
  if (command->groups & DG_SELECTION_OPTIONS) add_options(dg_selection_options, arena, &options);
  if (command->groups & DG_REGISTRY_OPTIONS) add_options(dg_registry_options, arena, &options);
  DG_PUSH(arena, &options, &help);
  return options;
}

static dg_status find_option(const dg_options *options, const char *name, dg_arena *arena,
                             const dg_option **option, dg_error *error) {
  const char **names = DG_NEW(arena, const char *, options->count);
  for (size_t i = 0; i < options->count; i++) {
    *option = options->items[i];
    names[i] = options->items[i]->name;
    if (dg_equal(names[i], dg_equal(name, "-h") ? "--help" : name)) return DG_OK;
  }
  return DG_FAIL(error, DG_BAD_INPUT, "unknown option '%s'; did you mean '%s'?", name,
                 dg_nearest_spelling(name, names, options->count));
}

/* Reads the option at words[*at], and moves past its value. */
static dg_status parse_option(const dg_options *options, char *const *words, int count, int *at,
                              dg_arguments *arguments, dg_error *error) {
  const char *word = words[*at];
  size_t length = strcspn(word, "=");
  const char *value = word[length] ? word + length + 1 : NULL;
  const dg_option *option = NULL;
  DG_TRY(find_option(options, dg_arena_strndup(arguments->arena, word, length), arguments->arena,
                     &option, error));
  if (!option->value && value) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s takes no value", option->name);
  }
  if (option->value && !value && *at + 1 < count && !dg_starts_with(words[*at + 1], "--")) {
    value = words[++*at];
  }
  /* An empty value is usually an unset shell variable, which must not select everything. */
  if (option->value && (!value || !*value)) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s needs a value: %s %s", option->name, option->name,
                   option->value);
  }
  const char *earlier = dg_argument(arguments, option->name);
  DG_PUSH(arguments->arena, &arguments->names, option->name);
  DG_PUSH(arguments->arena, &arguments->values, value ? value : "");
  if (earlier && value && !option->repeats && !dg_equal(earlier, value)) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s is given twice: '%s' and '%s'", option->name, earlier,
                   value);
  }
  return DG_OK;
}

static dg_status check_positional(const dg_command *command, const dg_strings *positional,
                                  dg_error *error) {
  const char *usage = command->usage ? command->usage : "";
  if (positional->count < (size_t)command->min_positional) {
    return DG_FAIL(error, DG_BAD_INPUT, "too few arguments; usage: devgauge %s %s", command->name,
                   usage);
  }
  if (command->max_positional >= 0 && positional->count > (size_t)command->max_positional) {
    return DG_FAIL(error, DG_BAD_INPUT, "unexpected argument '%s'; usage: devgauge %s %s",
                   positional->items[command->max_positional], command->name, usage);
  }
  return DG_OK;
}

dg_status dg_command_parse(const dg_command *command, char *const *words, int count,
                           dg_arguments *arguments, dg_error *error) {
  dg_options options = dg_command_options(command, arguments->arena);
  bool options_ended = false;
  dg_status status = DG_OK;
  dg_error later; /* the first error is the one reported, but the rest is still read */
  for (int at = 0; at < count; at++) {
    const char *word = words[at];
    if (options_ended || word[0] != '-' || word[1] == '\0') {
      DG_PUSH(arguments->arena, &arguments->positional, word);
      options_ended |= command->passes_on;
    } else if (dg_equal(word, "--")) {
      options_ended = true;
    } else {
      dg_status parsed =
          parse_option(&options, words, count, &at, arguments, status == DG_OK ? error : &later);
      if (status == DG_OK) status = parsed;
      if (dg_argument(arguments, "--help")) return status;
    }
  }
  DG_TRY(status);
  return check_positional(command, &arguments->positional, error);
}

const char *dg_argument(const dg_arguments *arguments, const char *name) {
  for (size_t i = arguments->names.count; i-- > 0;) {
    if (dg_equal(arguments->names.items[i], name)) return arguments->values.items[i];
  }
  return NULL;
}

dg_strings dg_argument_all(const dg_arguments *arguments, const char *name) {
  dg_strings values = {0};
  for (size_t i = 0; i < arguments->names.count; i++) {
    if (dg_equal(arguments->names.items[i], name)) {
      DG_PUSH(arguments->arena, &values, arguments->values.items[i]);
    }
  }
  return values;
}

dg_status dg_argument_required(const dg_arguments *arguments, const char *name, const char **value,
                               dg_error *error) {
  *value = dg_argument(arguments, name);
  return *value ? DG_OK : DG_FAIL(error, DG_BAD_INPUT, "%s is required", name);
}

dg_status dg_argument_number(const dg_arguments *arguments, const char *name, double least,
                             double most, double *value, dg_error *error) {
  const char *text = dg_argument(arguments, name);
  if (!text) return DG_OK;
  char *end = NULL;
  double number = strtod(text, &end);
  if (end == text || *end || !(number >= least && number <= most)) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s takes a number from %.15g to %.15g, not '%s'", name,
                   least, most, text);
  }
  *value = number;
  return DG_OK;
}
