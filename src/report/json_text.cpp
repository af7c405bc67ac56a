#include "report/json_text.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/format.hpp"
#include "base/text.hpp"

namespace quoin::inline report {
namespace {

void append_json(std::string& text, const boost::json::value& value, std::size_t depth) {
  bool first = true;
  const auto begin_item = [&] {
    text += first ? "\n" : ",\n";
    text.append(2 * (depth + 1), ' ');
    first = false;
  };
  const auto end_with = [&](char bracket) {
    if (!first) text.append("\n").append(2 * depth, ' ');
    text += bracket;
  };
  if (value.is_object()) {
    text += '{';
    for (const auto& member : value.get_object()) {
      begin_item();
      text += boost::json::serialize(member.key()) + ": ";
      append_json(text, member.value(), depth + 1);
    }
    end_with('}');
  } else if (value.is_array()) {
    text += '[';
    for (const auto& item : value.get_array()) {
      begin_item();
      append_json(text, item, depth + 1);
    }
    end_with(']');
  } else if (value.is_double()) {
    text += fmt::format("{}", value.get_double());  // Boost would write 1.5E1.
  } else {
    text += boost::json::serialize(value);
  }
}

}  // namespace

std::string json_text(const boost::json::value& value) {
  std::string text;
  append_json(text, value, 0);
  return printable_json(valid_utf8(text)) + '\n';
}

}  // namespace quoin::inline report
