/* `devgauge import`: a vendor's skip list as rules. */
#include "cli/python.h"

static dg_status import_list(const dg_arguments *arguments, dg_error *error) {
  const char *format = NULL;
  DG_TRY(dg_argument_required(arguments, "--from", &format, error));
  return dg_hand_over("devgauge._import", arguments, error);
}

static const dg_option options[] = {
    {"--from", "FORMAT", "xpu, npu, pytorch, hpu, xla or spyre", false},
    {"--device", "NAME", "the profile that gets the rules (default: the format's own)", false},
    {"--device-type", "TYPE", "the device type in the list's test names, if not the format's",
     false},
    {"--against", "DIR", "a pytest run, whose tests show where a pattern can stand for many", true},
    {"-o", "FILE", "write here, not to standard output", false},
    {0},
};

DG_COMMAND(.name = "import", .usage = "--from FORMAT FILE [OPTION...]",
           .summary = "Convert a vendor's skip list into rules",
           .examples =
               "devgauge import --from npu .pytorch-disabled-tests.json -o skips.yaml\n"
               "devgauge import --from xpu skip_list_common.py --against out/",
           .options = options, .min_positional = 1, .max_positional = 1, .run = import_list)
