#include "kube/cache/quantity.hpp"

#include <algorithm>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "model/device_set.hpp"

namespace quoin::kube::inline cache {
namespace {

struct QuantityScale {
  std::int64_t tens = 0;
  int kibis = 0;
};

std::optional<QuantityScale> scale_of_suffix(std::string_view suffix) {
  constexpr std::string_view kDecimal = "num kMGTPE";
  constexpr std::string_view kBinary = "KMGTPE";
  constexpr auto kNone = std::string_view::npos;
  if (suffix.empty()) return QuantityScale{};
  if (const auto place = kDecimal.find(suffix[0]); suffix.size() == 1 && suffix != " " && place != kNone) {
    return QuantityScale{.tens = 3 * static_cast<std::int64_t>(place) - 9};
  }
  if (const auto place = kBinary.find(suffix[0]); suffix.substr(1) == "i" && place != kNone) {
    return QuantityScale{.kibis = static_cast<int>(place) + 1};
  }
  if (to_lower(suffix[0]) != 'e') return std::nullopt;
  suffix.remove_prefix(1);
  const bool negative = suffix.starts_with('-');
  if (negative || suffix.starts_with('+')) suffix.remove_prefix(1);
  if (!std::ranges::all_of(suffix, is_digit)) return std::nullopt;
  const Result<std::int64_t> exponent = parse_integer(suffix, 0, INT32_MAX);
  if (!exponent) return std::nullopt;
  return QuantityScale{.tens = negative ? -*exponent : *exponent};
}

void multiply_digits_by_1024(std::string& digits) {
  int carry = 0;
  for (std::size_t left = digits.size(); left > 0; --left) {
    char& digit = digits[left - 1];
    carry += (digit - '0') * 1024;
    digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

// digits × 10^tens, rounded up.
std::int64_t whole_of_digits(std::string_view digits, std::int64_t tens) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  if (digits.empty()) return 0;
  const auto places = static_cast<std::size_t>(std::max<std::int64_t>(0, std::ssize(digits) + tens));
  std::int64_t whole = 0;
  for (std::size_t place = 0; place < places; ++place) {
    if (whole > kLargestQuantity / 10) return kLargestQuantity;
    whole = whole * 10 + (place < digits.size() ? digits[place] - '0' : 0);
  }
  const bool has_fraction = digits.find_first_not_of('0', places) != std::string_view::npos;
  return std::min(whole + (has_fraction ? 1 : 0), kLargestQuantity);
}

void add_counts(ResourceCounts& sum, const ResourceCounts& more) {
  for (const auto& [name, count] : more) sum[name] = std::min(sum[name] + count, kLargestQuantity);
}

void raise_counts(ResourceCounts& most, const ResourceCounts& other) {
  for (const auto& [name, count] : other) most[name] = std::max(most[name], count);
}

ResourceCounts requested_counts(KubeJson list) { return read_resource_list(list, kLargestQuantity); }

bool resize_is_infeasible(KubeJson status) {
  return std::ranges::any_of(status["conditions"].items(), [](KubeJson condition) {
    return condition["type"].view() == "PodResizePending" && condition["reason"].view() == "Infeasible";
  });
}

// While a container is being resized, it holds the larger of its old and new sizes.
ResourceCounts container_request(KubeJson container, KubeJson status, std::string_view statuses) {
  ResourceCounts request = requested_counts(container["resources"]["requests"]);
  for (const KubeJson state : status[statuses].items()) {
    if (state["name"].view() != container["name"].view()) continue;
    ResourceCounts held = requested_counts(state["resources"]["requests"]);
    raise_counts(held, requested_counts(state["allocatedResources"]));
    if (resize_is_infeasible(status)) {
      for (const auto& [name, count] : held) request.erase(name);
    }
    raise_counts(request, held);
  }
  return request;
}

}  // namespace

std::optional<std::int64_t> parse_quantity(std::string_view text, int shift) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::optional<QuantityScale> scale = scale_of_suffix(text.substr(number.size()));
  std::string digits(number);
  std::int64_t decimals = 0;
  if (const auto point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    decimals = static_cast<std::int64_t>(digits.size() - point);
  }
  if (!scale || digits.empty() || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  for (int step = 0; step < scale->kibis; ++step) multiply_digits_by_1024(digits);
  return whole_of_digits(digits, scale->tens + shift - decimals);
}

ResourceCounts read_resource_list(KubeJson list, std::int64_t unreadable) {
  ResourceCounts counts;
  list.for_each_member([&](std::string_view name, KubeJson value) {
    counts.emplace(name, parse_quantity(value.view(), name == "cpu" ? 3 : 0).value_or(unreadable));
  });
  return counts;
}

std::int64_t most_of_resource(std::string_view name) {
  if (name == kGpuResource) return kMaxGpusPerNode;
  if (name == "cpu") return whole_cpus(1'000'000).count();
  return gibibytes(64 << 10).count();
}

ResourceCounts effective_request(KubeJson pod) {
  const KubeJson spec = pod["spec"];
  ResourceCounts request;
  ResourceCounts while_starting;
  for (const KubeJson container : spec["initContainers"].items()) {
    if (is_sidecar(container)) {
      add_counts(request, container_request(container, pod["status"], "initContainerStatuses"));
    } else {
      ResourceCounts with_sidecars = requested_counts(container["resources"]["requests"]);
      add_counts(with_sidecars, request);
      raise_counts(while_starting, with_sidecars);
    }
  }
  for (const KubeJson container : spec["containers"].items()) {
    add_counts(request, container_request(container, pod["status"], "containerStatuses"));
  }
  raise_counts(request, while_starting);
  for (const auto& [name, count] : requested_counts(spec["resources"]["requests"])) {
    if (name == "cpu" || name == "memory" || name.starts_with("hugepages-")) request[name] = count;
  }
  add_counts(request, requested_counts(spec["overhead"]));
  std::erase_if(request, [](const auto& entry) { return entry.second == 0; });
  return request;
}

}  // namespace quoin::kube::inline cache
