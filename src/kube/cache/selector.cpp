#include "kube/cache/selector.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/text.hpp"

namespace quoin::kube::inline cache {
namespace {

std::optional<std::int64_t> label_as_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

bool is_label_letter(char letter) {
  return is_letter(letter) || is_digit(letter) || letter == '-' || letter == '_' || letter == '.' ||
         letter == '/';
}

std::optional<LabelRequirement> parse_label_requirement(std::string_view text) {
  const bool negated = text.starts_with('!');
  if (negated) text = trim(text.substr(1));
  const std::string key(text.begin(), std::ranges::find_if_not(text, is_label_letter));
  const std::string_view rest = trim(text.substr(key.size()));
  if (key.empty() || (negated && !rest.empty())) return std::nullopt;
  if (rest.empty()) return LabelRequirement{key, negated ? "DoesNotExist" : "Exists"};

  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kSigns = {{{"==", "In"},
                                                                                    {"=", "In"},
                                                                                    {"!=", "NotIn"},
                                                                                    {">", "Gt"},
                                                                                    {"<", "Lt"},
                                                                                    {"in", "In"},
                                                                                    {"notin", "NotIn"}}};
  const auto* sign =
      std::ranges::find_if(kSigns, [&](const auto& one) { return rest.starts_with(one.first); });
  if (sign == kSigns.end()) return std::nullopt;
  const std::string_view operand = trim(rest.substr(sign->first.size()));
  std::vector<std::string_view> values = {operand};
  if (sign->first.ends_with("in")) {
    if (!operand.starts_with('(') || !operand.ends_with(')')) return std::nullopt;
    values = split_list(operand.substr(1, operand.size() - 2), ",");
  }
  const auto is_value = [](std::string_view value) { return std::ranges::all_of(value, is_label_letter); };
  if (values.empty() || !std::ranges::all_of(values, is_value)) return std::nullopt;
  if ((sign->second == "Gt" || sign->second == "Lt") && !label_as_integer(operand)) return std::nullopt;
  return LabelRequirement{key, std::string(sign->second),
                          std::vector<std::string>(values.begin(), values.end())};
}

}  // namespace

PackedLabels::PackedLabels(KubeJson map, bool (*keep)(std::string_view)) {
  map.for_each_member([&](std::string_view key, KubeJson value) {
    if (keep != nullptr && !keep(key)) return;
    for (const std::string_view field : {key, value.view()}) {
      for (const char letter : field) packed_ += letter == '\0' ? '?' : letter;
      packed_ += '\0';
    }
  });
  packed_.shrink_to_fit();
}

std::string_view PackedLabels::take_field(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find('\0'));
  rest.remove_prefix(field.size() + 1);
  return field;
}

std::optional<std::string_view> PackedLabels::find(std::string_view key) const {
  for (std::string_view rest = packed_; !rest.empty();) {
    const bool found = take_field(rest) == key;
    const std::string_view value = take_field(rest);
    if (found) return value;
  }
  return std::nullopt;
}

bool LabelRequirement::is_known() const {
  constexpr std::array<std::string_view, 6> kKnown = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
  return std::ranges::find(kKnown, operation) != kKnown.end();
}

bool LabelRequirement::admits(std::optional<std::string_view> value) const {
  const bool listed = value && std::ranges::find(values, *value) != values.end();
  if (operation == "In") return listed;
  if (operation == "NotIn") return !listed;
  if (operation == "Exists") return value.has_value();
  if (operation == "DoesNotExist") return !value;
  if (!is_known()) return true;
  if (!value || values.size() != 1) return false;
  const std::optional<std::int64_t> number = label_as_integer(*value);
  const std::optional<std::int64_t> bound = label_as_integer(values.front());
  return number && bound && (operation == "Gt" ? *number > *bound : *number < *bound);
}

bool LabelSelector::matches(const PackedLabels& labels) const {
  return std::ranges::all_of(all,
                             [&](const LabelRequirement& one) { return one.admits(labels.find(one.key)); });
}

std::optional<std::string> LabelSelector::unknown_operator() const {
  const auto unknown = std::ranges::find_if_not(all, &LabelRequirement::is_known);
  return unknown == all.end() ? std::nullopt : std::optional(unknown->operation);
}

LabelSelector selector_of_expressions(KubeJson expressions) {
  LabelSelector selector;
  for (const KubeJson expression : expressions.items()) {
    selector.all.push_back({expression["key"].text(), expression["operator"].text()});
    for (const KubeJson value : expression["values"].items())
      selector.all.back().values.push_back(value.text());
  }
  return selector;
}

LabelSelector selector_of_labels(KubeJson labels) {
  LabelSelector selector;
  labels.for_each_member([&](std::string_view key, KubeJson value) {
    selector.all.push_back({std::string(key), "In", {value.text()}});
  });
  return selector;
}

std::optional<LabelSelector> read_label_selector(KubeJson selector) {
  if (!selector.is_object()) return std::nullopt;
  LabelSelector both = selector_of_labels(selector["matchLabels"]);
  const LabelSelector more = selector_of_expressions(selector["matchExpressions"]);
  both.all.insert(both.all.end(), more.all.begin(), more.all.end());
  return both;
}

Result<LabelSelector> parse_label_selector(std::string_view text) {
  LabelSelector selector;
  if (trim(text).empty()) return selector;
  std::size_t start = 0;
  bool in_list = false;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size()) {
      in_list = text[at] == '(' || (in_list && text[at] != ')');
      if (in_list || text[at] != ',') continue;
    }
    const std::string_view part = trim(text.substr(start, at - start));
    std::optional<LabelRequirement> requirement = parse_label_requirement(part);
    if (!requirement) return failure("{} is not like pool=gpu, zone in (a,b) or !spot", in_quotes(part));
    selector.all.push_back(*std::move(requirement));
    start = at + 1;
  }
  return selector;
}

}  // namespace quoin::kube::inline cache
