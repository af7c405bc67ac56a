#include "gpu/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace quoin::inline gpu {
namespace {

constexpr std::uint64_t kHardwareSlowdowns = 0x8 | 0x40 | 0x80;
constexpr std::uint64_t kSoftwareThermalSlowdown = 0x20;

// The other reasons, such as a power cap or idleness, are a healthy card's.
std::string_view faulty_throttling(const GpuCondition& condition) {
  const std::uint64_t reasons = condition.throttle_reasons.value_or(0);
  if ((reasons & 0x80) != 0) return "its power brake";
  if ((reasons & 0x40) != 0) return "heat";
  return (reasons & 0x8) != 0 ? "its hardware" : "";
}

}  // namespace

std::vector<CheckFinding> faults_in(const GpuCondition& condition) {
  std::vector<CheckFinding> faults;
  const auto add = [&](const char* check, XidAction action, std::string evidence) {
    faults.push_back({.check = check, .action = action, .evidence = std::move(evidence)});
  };
  if (!condition.fault.empty()) add("lost-card", XidAction::gate_gpu, condition.fault);
  if (condition.remap_failed.value_or(false)) {
    add("row-remap", XidAction::gate_gpu, "a memory row could not be remapped");
  } else if (condition.remap_pending.value_or(false)) {
    add("row-remap", XidAction::suspect, "a memory row will be remapped at its next reset");
  }
  if (const std::string_view cause = faulty_throttling(condition); !cause.empty())
    add("throttling", XidAction::gate_gpu, fmt::format("it is slowed down by {}", cause));
  // Sound workstation cards often run like this.
  if ((condition.throttle_reasons.value_or(0) & kSoftwareThermalSlowdown) != 0)
    add("throttling", XidAction::ignore, "its driver lowers its clocks to keep it cool enough");
  if (condition.inforom_corrupted) add("inforom", XidAction::ignore, "its InfoROM is corrupted");
  // It is not gated, since its jobs would be stopped and it would not return by itself.
  if (!condition.fabric_trouble.empty()) add("fabric", XidAction::ignore, condition.fabric_trouble);
  return faults;
}

ConditionJudge::News ConditionJudge::judge(Time now, const GpuCondition& condition) {
  GpuCondition lasting = condition;
  lasting.throttle_reasons = 0;
  for (const std::uint64_t kind : {kHardwareSlowdowns, kSoftwareThermalSlowdown}) {
    const std::uint64_t reasons = condition.throttle_reasons.value_or(0) & kind;
    if (reasons == 0) {
      throttled_since_.erase(kind);
    } else if (now - throttled_since_.try_emplace(kind, now).first->second >= kThrottledFor) {
      *lasting.throttle_reasons |= reasons;
    }
  }

  News news;
  const std::vector<CheckFinding> earlier = std::exchange(standing_, faults_in(lasting));
  for (const CheckFinding& fault : standing_) {
    const bool repeats = fault.action == XidAction::gate_gpu && now >= repeat_at_;
    if (repeats || std::ranges::count(earlier, fault) == 0) news.findings.push_back(fault);
  }
  if (!news.findings.empty()) repeat_at_ = now + kRepeatEvery;

  if (const auto& errors = condition.uncorrected_ecc_errors) {
    const std::int64_t before = std::exchange(ecc_errors_, errors).value_or(*errors);
    if (*errors > before) {
      news.findings.push_back(
          {.check = "ecc",
           .action = XidAction::gate_gpu,
           .evidence = fmt::format("its uncorrected memory errors rose from {} to {}", before, *errors)});
    }
  }
  const int xid = condition.last_xid.value_or(last_xid_.value_or(0));
  if (std::exchange(last_xid_, xid).value_or(xid) != xid && xid != 0) news.xid = xid;
  return news;
}

}  // namespace quoin::inline gpu
