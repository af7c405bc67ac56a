#pragma once

#include "base/encoding.hpp"
#include "base/format.hpp"
#include "cli/command.hpp"

namespace quoin::cli {

struct EncodingFlag {
  std::optional<std::string> name;

  Argument argument() {
    return {"--encoding", "NAME", "Of files that are not Unicode, as cp1251 (default windows-1252)", &name};
  }

  // Its notes go to standard error. Throws InputError.
  [[nodiscard]] Encoding read() const {
    if (name) or_input_error(check_encoding(*name), "--encoding");
    return {name, [](const std::string& path, const std::string& note) {
              fmt::print(stderr, "Note: {}: {}\n", printable(path), note);
            }};
  }
};

}  // namespace quoin::cli
