#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/input_file.hpp"

namespace quoin::inline workload::inline slurm {

// Streams lines that end in LF, CRLF or CR. Throws InputError.
class SacctLines {
 public:
  static constexpr std::size_t kLongest = 1 << 20;

  SacctLines(std::string path, ByteSource& source) : path_(std::move(path)), source_(&source) {}
  SacctLines(std::string path, std::string_view whole) : path_(std::move(path)), pending_(whole) {}

  bool next();
  [[nodiscard]] std::string_view text() const { return text_; }  // Valid until the next line.
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] std::size_t offset() const { return offset_; }  // Bytes taken so far.

  [[noreturn]] void fail(std::string_view cause) const { fail_at(number_, cause); }
  [[noreturn]] void fail_at(std::int64_t line, std::string_view cause) const {
    throw InputError(path_, line, cause);
  }

 private:
  bool has_more();
  void take(std::size_t bytes);

  std::string path_;
  ByteSource* source_ = nullptr;
  std::string_view pending_;
  std::string text_;
  std::int64_t number_ = 0;
  std::size_t offset_ = 0;
};

}  // namespace quoin::inline workload::inline slurm
