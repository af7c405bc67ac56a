#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/error.hpp"

namespace quoin::inline base {

class ByteSource;

// How to read the files that are not Unicode.
struct Encoding {
  std::optional<std::string> name;  // Unset: Windows-1252, which has all of Latin-1's letters.
  // Told of each file whose names may be garbled.
  std::function<void(const std::string& path, const std::string& note)> on_doubt = [](auto&, auto&) {};
};

Result<void> check_encoding(const std::string& name);

// The same text in UTF-8, without a byte-order mark.
std::unique_ptr<ByteSource> to_utf8(std::unique_ptr<ByteSource> source, const std::string& path,
                                    const Encoding& encoding);

}  // namespace quoin::inline base
