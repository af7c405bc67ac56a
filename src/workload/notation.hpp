#pragma once

#include <optional>
#include <string>

#include "base/date_reader.hpp"
#include "base/encoding.hpp"

namespace quoin::inline workload {

// How a file is written. What is unset is worked out from the file.
struct Notation {
  std::optional<char> separator;
  std::optional<char> decimal;
  DateOrder date_order = DateOrder::unknown;
  Encoding encoding;
};

// From the values of --separator, --decimal and --date-order. Throws InputError.
Notation notation_from(const std::optional<std::string>& separator, const std::optional<std::string>& decimal,
                       const std::optional<std::string>& date_order);

}  // namespace quoin::inline workload
