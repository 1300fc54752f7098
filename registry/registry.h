/* The device registry: layered YAML files, resolved into profiles. */
#ifndef DG_REGISTRY_REGISTRY_H
#define DG_REGISTRY_REGISTRY_H

#include <jansson.h>

#include "base/dtype.h"
#include "base/yaml.h"

typedef struct dg_registry dg_registry;

typedef struct dg_setting {
  const char *name, *value;
} dg_setting;

typedef struct dg_backend {
  const char *name;
  const char *options; /* a JSON object, or NULL */
} dg_backend;
typedef DG_LIST_OF(dg_backend) dg_backends;

/* The keys of a gate's minimums. A suite has all but the last, min_ops. */
enum { DG_THRESHOLD_COUNT = 4 };
extern const char *const dg_threshold_keys[DG_THRESHOLD_COUNT];

typedef struct dg_thresholds {
  const char *suite, *level;          /* both NULL for the whole run */
  double percent[DG_THRESHOLD_COUNT]; /* negative when not set */
  dg_location at;                     /* where a profile last gave them */
} dg_thresholds;

/* A profile with its ancestors and layers merged. The registry owns it. Python callables are
 * written "module:attribute.path"; absent strings are NULL. */
typedef struct dg_profile {
  const char *name;
  dg_location at;
  dg_strings lineage; /* its own name, then its ancestors' */
  const char *device_type;
  const char *foreign_ancestor; /* one of another device type, whose rules it inherits; or NULL */
  dg_strings imports;
  dg_strings tables; /* the paths of its own op tables */
  DG_LIST_OF(dg_setting) env;
  const char *visible_devices_env;
  const char *device_env;  /* gives a process its one device, where that list does not */
  const char *cannot_run;  /* why the profile runs nowhere yet */
  const char *tf32_switch; /* an attribute that is set to False unless `tf32` */
  dg_strings capabilities;
  dg_backends dynamo_backends, distributed_backends;
  const char *setup;            /* a callable, called once after the imports */
  const char *present_if;       /* an attribute or callable that must be true */
  const char *synchronize;      /* a callable; NULL uses the device's own guard interface */
  const char *seed;             /* a callable that seeds the device, beside torch.manual_seed */
  const char *fallback_counter; /* a callable whose result grows with each fallback */
  dg_strings missing_messages;  /* globs; an error whose text has one is a missing kernel */
  const char *recover_command;
  const char *like;
  const char *redirect;
  bool fork, autoload, allow_fallback;
  int workers_per_device;
  double timeout, startup_timeout;      /* seconds */
  bool tf32;                            /* float32 products may be computed as TF32 */
  dg_dtype computed_as[DG_DTYPE_COUNT]; /* each dtype's real precision: itself unless narrowed */
  dg_location narrowed_at[DG_DTYPE_COUNT];
  DG_LIST_OF(dg_thresholds) gate;
  const char *verified; /* the hardware it has run on, or NULL */
  const struct dg_rules *rules;
  const struct dg_dtype_dictionary *dictionary;
} dg_profile;

/* Loads the shipped registry, then over it the files or folders that installed packages add, those
 * in DEVGAUGE_REGISTRY, and `layers` (which may be NULL). One given twice counts once. */
DG_MUST_CHECK dg_status dg_registry_load(const dg_strings *layers, dg_registry **registry,
                                         dg_error *error);
void dg_registry_free(dg_registry *registry);
/* The absolute paths of the layers over the shipped registry, lowest first. */
const dg_strings *dg_registry_layers(const dg_registry *registry);
/* Those of them that come from DEVGAUGE_REGISTRY or the caller. Borrowed. */
dg_strings dg_registry_given_layers(const dg_registry *registry);
/* Every declared capability, in the order of declaration. */
const dg_strings *dg_registry_capabilities(const dg_registry *registry);
/* The profiles that can be run, sorted. */
const dg_strings *dg_registry_names(const dg_registry *registry);
DG_MUST_CHECK dg_status dg_registry_profile(const dg_registry *registry, const char *name,
                                            const dg_profile **profile, dg_error *error);
/* Evaluates a list such as [all, -complex, half]. Errors are reported at `at`. */
DG_MUST_CHECK dg_status dg_registry_dtypes(const dg_registry *registry, const dg_strings *names,
                                           dg_location at, dg_dtypes *dtypes, dg_error *error);
/* Appends a short list that means `dtypes`, such as [all, -complex]. */
void dg_dtypes_spell(const dg_registry *registry, dg_dtypes dtypes, dg_arena *arena,
                     dg_strings *names);
/* Fails on an op, in a rule or dictionary of the profile, that is not among `ops`. Rules with a
 * `torch` range, or for upstream or trace cases alone, may name other ops. */
DG_MUST_CHECK dg_status dg_profile_check_ops(const dg_profile *profile, const dg_strings *ops,
                                             dg_error *error);
/* How fallbacks are looked for on this profile, as run.json says it. */
const char *dg_fallback_detection(const dg_profile *profile);
bool dg_profile_has(const dg_profile *profile, const char *capability);
/* Whether its device is the CPU, which every device is compared with. */
bool dg_profile_is_reference(const dg_profile *profile);
/* A new object with the registry's own keys, as run.json holds it. It holds no path. A very long
 * list of rules is left out, and `rules_digest` stands for it. */
json_t *dg_profile_json(const dg_profile *profile);

#endif
