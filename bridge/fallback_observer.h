#ifndef DG_BRIDGE_FALLBACK_OBSERVER_H
#define DG_BRIDGE_FALLBACK_OBSERVER_H

#include <string>

namespace dg {

// Until the next observe_begin, the ops of this one's namespace are watched as ATen's are.
// The name must never be freed.
void observe_namespace_of(const std::string &op);

}  // namespace dg

#endif
