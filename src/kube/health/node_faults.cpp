#include "kube/health/node_faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "base/text.hpp"

namespace quoin::kube::inline health {
namespace {

constexpr std::size_t kLongestTaintValue = 63;

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != std::string_view::npos; });
}

// Sites name their own conditions. A gate evicts pods, so a condition counts only if its name mentions GPUs
// and shows whether True is good or bad.
bool is_node_fault(const KubeCondition& condition) {
  if (condition.type == "Ready") return condition.status != "True";
  const std::string type = lowercase(condition.type);
  if (!mentions_any(type,
                    {"gpu", "nvidia", "nvlink", "dcgm", "xid", "accelerat", "smiecc", "smidisconnected"}))
    return false;
  if (mentions_any(type, {"problem", "error", "fail", "fault", "unhealthy", "notready", "missing", "lost"}))
    return condition.status == "True";
  return (type.ends_with("ready") || type.ends_with("healthy")) && condition.status == "False";
}

std::string check_name_of(const KubeCondition& condition) {
  std::string name(kConditionCheckPrefix);
  std::ranges::copy_if(condition.type, std::back_inserter(name),
                       [](char letter) { return is_letter(letter) || is_digit(letter); });
  return name.substr(0, kLongestTaintValue);
}

}  // namespace

std::map<std::string, std::string> faulty_conditions_of(const KubeNode& node) {
  std::map<std::string, std::string> faults;
  for (const KubeCondition& condition : node.conditions) {
    if (!is_node_fault(condition)) continue;
    faults[check_name_of(condition)] =
        fmt::format("{} is {}{}", condition.type, condition.status,
                    condition.message.empty() ? "" : ": " + in_quotes(condition.message));
  }
  return faults;
}

std::optional<std::string> gate_taint_of(const KubeNode& node) {
  const auto taint = std::ranges::find(node.taints, kGateTaintKey, &KubeTaint::key);
  return taint == node.taints.end() ? std::nullopt : std::optional(taint->value);
}

}  // namespace quoin::kube::inline health
