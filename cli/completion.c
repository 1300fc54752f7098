/* `devgauge completion`: a shell's completion script, made from the table of commands. */
#include <stdio.h>

#include "base/text.h"
#include "base/yaml.h"
#include "cli/parser.h"

/* Shell words that complete the value of an option; others complete as files. */
static const struct {
  const char *option, *words;
} choices[] = {
    {"--device", "$(devgauge devices --names 2>/dev/null)"},
    {"--suite", "core modules dynamo distributed"},
    {"--depth", "smoke standard deep"},
    {"--level", "bringup inference training"},
    {"--format", "junit markdown html csv crcr"},
};

static void print_bash_function(dg_arena *arena) {
  size_t count = 0;
  const dg_command *const *commands = dg_commands(&count);
  puts(
      "_devgauge() {\n  local word=${COMP_WORDS[COMP_CWORD]} words=\n  if ((COMP_CWORD == 1)); "
      "then");
  printf("    words=\"--help --version");
  for (size_t i = 0; i < count; i++) printf(" %s", commands[i]->name);
  puts("\"\n  elif [[ $word == -* ]]; then\n    case ${COMP_WORDS[1]} in");
  for (size_t i = 0; i < count; i++) {
    printf("      %s) words=\"", commands[i]->name);
    dg_options options = dg_command_options(commands[i], arena);
    for (size_t j = 0; j < options.count; j++) printf("%s%s", j ? " " : "", options.items[j]->name);
    puts("\" ;;");
  }
  puts("    esac\n  else\n    case ${COMP_WORDS[COMP_CWORD-1]} in");
  for (size_t i = 0; i < DG_COUNT(choices); i++) {
    printf("      %s) words=\"%s\" ;;\n", choices[i].option, choices[i].words);
  }
  puts("    esac\n  fi\n  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}");
  puts("complete -o default -F _devgauge devgauge");
}

static void print_fish_quoted(const char *text) {
  putchar('\'');
  for (; *text; text++) {
    if (*text == '\'' || *text == '\\') putchar('\\');
    putchar(*text);
  }
  putchar('\'');
}

static void print_fish_option(const dg_command *command, const dg_option *option) {
  bool is_long = dg_starts_with(option->name, "--");
  printf("complete -c devgauge -n '__fish_seen_subcommand_from %s' -%c %s%s", command->name,
         is_long ? 'l' : 's', option->name + 1 + is_long, option->value ? " -r" : "");
  for (size_t i = 0; i < DG_COUNT(choices); i++) {
    const char *words = choices[i].words;
    if (dg_equal(choices[i].option, option->name)) printf(" -f -a '%s'", words + (*words == '$'));
  }
  printf(" -d ");
  print_fish_quoted(option->help);
  putchar('\n');
}

static void print_fish(dg_arena *arena) {
  size_t count = 0;
  const dg_command *const *commands = dg_commands(&count);
  for (size_t i = 0; i < count; i++) {
    printf("complete -c devgauge -n __fish_use_subcommand -f -a %s -d ", commands[i]->name);
    print_fish_quoted(commands[i]->summary);
    putchar('\n');
    dg_options options = dg_command_options(commands[i], arena);
    for (size_t j = 0; j < options.count; j++) print_fish_option(commands[i], options.items[j]);
  }
}

static dg_status completion(const dg_arguments *arguments, dg_error *error) {
  static const char *const shells[] = {"bash", "zsh", "fish"};
  const char *shell = arguments->positional.items[0];
  if (dg_equal(shell, "bash")) {
    print_bash_function(arguments->arena);
  } else if (dg_equal(shell, "zsh")) {
    puts("(( $+functions[compdef] )) || { autoload -U compinit && compinit; }");
    puts("autoload -U +X bashcompinit && bashcompinit");
    print_bash_function(arguments->arena);
  } else if (dg_equal(shell, "fish")) {
    print_fish(arguments->arena);
  } else {
    return DG_FAIL_UNKNOWN(error, (dg_location){0}, "shell", shell, shells, DG_COUNT(shells));
  }
  return DG_OK;
}

DG_COMMAND(.name = "completion", .usage = "bash|zsh|fish",
           .summary = "Print a shell's completion script",
           .examples = "source <(devgauge completion bash)\ndevgauge completion fish | source",
           .min_positional = 1, .max_positional = 1, .run = completion)
