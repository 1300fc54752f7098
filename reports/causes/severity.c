#include "reports/causes/causes.h"

static const char *const WORDS[DG_SEVERITY_COUNT][2] = {
    [DG_SEVERITY_WRONG] = {"wrong", "wrong answer"},
    [DG_SEVERITY_CRASH] = {"crash", "crash or hang"},
    [DG_SEVERITY_WRONG_UNUSUAL] = {"wrong_unusual", "wrong answer on unusual inputs"},
    [DG_SEVERITY_REFUSAL] = {"refusal", "valid call refused"},
    [DG_SEVERITY_MISSING] = {"missing", "missing kernel"},
    [DG_SEVERITY_FALLBACK] = {"fallback", "fallback to the CPU"},
    [DG_SEVERITY_INACCURATE] = {"inaccurate", "small inaccuracy"},
    [DG_SEVERITY_NO_ERROR] = {"no_error", "missing error"},
    [DG_SEVERITY_NOT_JUDGED] = {"not_judged", "not judged"},
    [DG_SEVERITY_STALE_RULE] = {"stale_rule", "stale rule"},
};

const char *dg_severity_name(dg_severity severity) { return WORDS[severity][0]; }
const char *dg_severity_title(dg_severity severity) { return WORDS[severity][1]; }
