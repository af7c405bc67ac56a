#pragma once

#include <memory>

#include "base/input_file.hpp"

// Both read archives that were joined end to end, and fail on one that is cut short.
namespace quoin::inline base {

std::unique_ptr<ByteSource> unpack_gzip(std::unique_ptr<ByteSource> packed);
std::unique_ptr<ByteSource> unpack_zstd(std::unique_ptr<ByteSource> packed);

}  // namespace quoin::inline base
