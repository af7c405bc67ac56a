#pragma once

#include <map>
#include <optional>
#include <vector>

#include "gpu/sensors.hpp"
#include "model/health.hpp"

// What a card's counters and flags say of its health. The findings name no devices.
namespace quoin::inline gpu {

// The faults that one reading shows, throttling among them, however briefly it may have lasted.
std::vector<CheckFinding> faults_in(const GpuCondition& condition);

// Follows one card. Its first reading is the baseline for counters, which may hold what was long since
// mended.
class ConditionJudge {
 public:
  static constexpr Duration kThrottledFor = 1min;
  // So a card that is resumed, but not mended, is gated again.
  static constexpr Duration kRepeatEvery = 1min;

  struct News {
    std::vector<CheckFinding> findings;
    std::optional<int> xid;
  };

  News judge(Time now, const GpuCondition& condition);

 private:
  std::optional<std::int64_t> ecc_errors_;
  std::optional<int> last_xid_;                    // 0 for none, once a reading has come.
  std::map<std::uint64_t, Time> throttled_since_;  // By NVML's bits for each kind of slowdown.
  std::vector<CheckFinding> standing_;
  Time repeat_at_;
};

}  // namespace quoin::inline gpu
