#pragma once

#include <boost/json/value.hpp>

#include <string>

namespace quoin::inline report {

// Indented, with numbers in plain decimals and a final newline: what --json prints.
std::string json_text(const boost::json::value& value);

}  // namespace quoin::inline report
