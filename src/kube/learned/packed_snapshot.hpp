#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

// A snapshot as a ConfigMap's binaryData holds it: compressed with zstd, in base64.
namespace quoin::kube::inline learned {

// Fails if the ConfigMap would be too large.
Result<std::string> pack_snapshot(std::string_view snapshot);
Result<std::string> unpack_snapshot(std::string_view packed);

}  // namespace quoin::kube::inline learned
