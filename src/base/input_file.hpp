#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/encoding.hpp"
#include "base/error.hpp"

namespace quoin::inline base {

// Bytes, a piece at a time. Each step from a file to its text is one of these, wrapped around the last.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Empty only at the end. Valid until the next call.
  virtual Result<std::string_view> next() = 0;
};

// The text of a file or a pipe: unpacked if it is gzip or zstd, and in UTF-8.
// Throws InputError if it cannot be opened.
std::unique_ptr<ByteSource> open_text(const std::string& path, const Encoding& encoding = {});

// All of that text. Throws InputError, also if there is more than `most`.
std::string read_text(const std::string& path, std::size_t most, const Encoding& encoding = {});

// Whether a file's leading comment, given with its '#', labels the file as made up.
bool says_synthetic(std::string_view comment);

}  // namespace quoin::inline base
