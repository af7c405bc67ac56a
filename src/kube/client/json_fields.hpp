#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include <string_view>

// Lenient readers of the server's replies: what is missing, or of another type, reads as empty.
namespace quoin::reply_json {

inline boost::json::value parse(std::string_view text) {
  boost::json::error_code error;
  return boost::json::parse(text, error);
}

inline const boost::json::value& field(const boost::json::value& value, std::string_view key) {
  static const boost::json::value missing;
  const boost::json::value* found = value.is_object() ? value.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : missing;
}

inline std::string_view text(const boost::json::value& value, std::string_view key) {
  const boost::json::string* found = field(value, key).if_string();
  return found != nullptr ? std::string_view(*found) : std::string_view();
}

inline std::int64_t number(const boost::json::value& value, std::string_view key) {
  const std::int64_t* found = field(value, key).if_int64();
  return found != nullptr ? *found : 0;
}

}  // namespace quoin::reply_json
