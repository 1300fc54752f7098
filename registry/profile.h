/* The keys of a profile. */
#ifndef DG_REGISTRY_PROFILE_H
#define DG_REGISTRY_PROFILE_H

#include "registry/registry.h"
#include "registry/vocabulary.h"

/* Merges one file's part of a profile over what it has so far: maps merge and the rest replaces.
 * `extends`, `abstract` and `rules` are left to the caller. */
DG_MUST_CHECK dg_status dg_profile_merge(const dg_reading *reading, const dg_yaml *part,
                                         dg_profile *profile);
DG_MUST_CHECK dg_status dg_profile_check_keys(const dg_yaml *part, dg_error *error);

#endif
