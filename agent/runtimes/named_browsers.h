// More browsers, which an agent's owner names in its settings.
#pragma once

#include <string>
#include <vector>

#include "agent/runtimes/discovery.h"

namespace paddock::agent {

// `known`, and then one for each PADDOCK_BROWSER_KIND_LABEL or PADDOCK_BROWSER_KIND_LABEL_FLAGS.
// Throws kFailedPrecondition for a name or a flag that can't be.
std::vector<KnownBrowser> WithNamedBrowsers(std::vector<KnownBrowser> known,
                                            const Environment& environment);

// Puts the owner's flags last, where they win. A list of features is added to any that is there.
void AddOwnFlags(const std::vector<std::string>& flags, std::vector<std::string>& arguments);

}  // namespace paddock::agent
