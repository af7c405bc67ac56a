#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "kube/client/json_view.hpp"

namespace quoin::kube::inline cache {

// Labels or annotations in one allocation, which takes a quarter of a map's memory.
class PackedLabels {
 public:
  PackedLabels() = default;
  explicit PackedLabels(KubeJson map, bool (*keep)(std::string_view key) = nullptr);

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  bool operator==(const PackedLabels&) const = default;

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (std::string_view rest = packed_; !rest.empty();) {
      const std::string_view key = take_field(rest);
      visit(key, take_field(rest));
    }
  }

 private:
  static std::string_view take_field(std::string_view& rest);

  std::string packed_;  // Keys and values in turn, each ended by a zero.
};

struct LabelRequirement {
  std::string key;
  std::string operation;  // In, NotIn, Exists, DoesNotExist, Gt or Lt.
  std::vector<std::string> values;

  [[nodiscard]] bool is_known() const;
  // An unknown operation admits all, so that another pod's anti-affinity or budget is never missed.
  [[nodiscard]] bool admits(std::optional<std::string_view> value) const;
  auto operator<=>(const LabelRequirement&) const = default;
};

struct LabelSelector {
  std::vector<LabelRequirement> all;

  [[nodiscard]] bool matches(const PackedLabels& labels) const;
  [[nodiscard]] std::optional<std::string> unknown_operator() const;
  auto operator<=>(const LabelSelector&) const = default;
};

LabelSelector selector_of_expressions(KubeJson expressions);
LabelSelector selector_of_labels(KubeJson labels);
// Unset for a null one, which matches nothing.
std::optional<LabelSelector> read_label_selector(KubeJson selector);
// As kubectl takes it: "pool=gpu,zone in (a,b),!spot".
Result<LabelSelector> parse_label_selector(std::string_view text);

}  // namespace quoin::kube::inline cache
