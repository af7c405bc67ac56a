#pragma once

#include <string>

#include "model/cluster.hpp"

namespace quoin {

// `base`, with whatever the file or shorthand gives in place of its own. Throws InputError.
Cluster load_variant(const std::string& file_or_shorthand, const Cluster& base);

}  // namespace quoin
