#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace quoin::kube::inline client {

// A part of an object. One that is missing, or of another type, reads as empty, so no object can throw.
class KubeJson {
 public:
  KubeJson() = default;
  explicit KubeJson(const boost::json::object& object) : object_(&object) {}
  explicit KubeJson(const boost::json::value& value) : value_(&value), object_(value.if_object()) {}

  [[nodiscard]] bool is_object() const { return object_ != nullptr; }
  [[nodiscard]] bool is_array() const { return value_ != nullptr && value_->is_array(); }
  [[nodiscard]] bool is_true() const { return value_ != nullptr && value_->is_bool() && value_->get_bool(); }

  KubeJson operator[](std::string_view key) const {
    const boost::json::value* member = object_ == nullptr ? nullptr : object_->if_contains(key);
    return member == nullptr ? KubeJson() : KubeJson(*member);
  }

  [[nodiscard]] const boost::json::value& value() const {
    static const boost::json::value missing;
    return value_ != nullptr ? *value_ : missing;
  }
  [[nodiscard]] std::string_view view() const {
    return value_ != nullptr && value_->is_string() ? std::string_view(value_->get_string()) : "";
  }
  [[nodiscard]] std::string text() const { return std::string(view()); }

  // Kubernetes' counts have 32 bits, so whatever is read here is safe to add and to multiply once.
  [[nodiscard]] std::optional<std::int64_t> integer() const {
    if (value_ == nullptr || !value_->is_int64()) return std::nullopt;
    return std::clamp<std::int64_t>(value_->get_int64(), INT32_MIN, INT32_MAX);
  }

  [[nodiscard]] std::vector<KubeJson> items() const {
    std::vector<KubeJson> items;
    if (!is_array()) return items;
    for (const boost::json::value& item : value_->get_array()) items.emplace_back(item);
    return items;
  }

  template <typename Visit>
  void for_each_member(const Visit& visit) const {
    if (object_ == nullptr) return;
    for (const auto& member : *object_) visit(std::string_view(member.key()), KubeJson(member.value()));
  }

 private:
  const boost::json::value* value_ = nullptr;
  const boost::json::object* object_ = nullptr;
};

// Null if it is not JSON.
inline boost::json::value parse_reply(std::string_view text) {
  boost::system::error_code error;
  return boost::json::parse(text, error);
}

// Kubernetes' MicroTime, which must have exactly six fractional digits.
inline std::string micro_time(Time time) {
  std::string text = describe_time(time);
  text.pop_back();
  return fmt::format("{}.{:03}000Z", text, time.time_since_epoch().count() % 1000);
}

// Kubernetes writes bytes in base64.
inline std::string to_base64(const std::string& bytes) {
  std::string text((bytes.size() / 3 + 1) * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

// The error leaves the text out, since it may be a private key.
inline Result<std::string> from_base64(std::string text) {
  std::erase_if(text, is_blank);
  std::string bytes(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  if (size <= 0) return failure("the value is not base64");
  bytes.resize(size - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
  return bytes;
}

// "namespace/name"
inline std::string namespaced_name(KubeJson object) {
  return object["metadata"]["namespace"].text() + "/" + object["metadata"]["name"].text();
}

}  // namespace quoin::kube::inline client
