#pragma once

#include <optional>
#include <string_view>

#include "gpu/gpu.hpp"
#include "model/health.hpp"

namespace quoin::inline gpu {

// Only the kernel's line says whether one of these is fatal.
constexpr bool is_nvlink_event(int xid) { return 144 <= xid && xid <= 150; }

// An Xid of a card, or an SXid of an NVSwitch.
struct LoggedError {
  bool of_switch = false;
  PciAddress address;
  int code = 0;
  bool fatal = false;  // Only SXids and NVLink's Xids say.
  int recovery = 0;    // What an Xid 154 now asks for, as NVML numbers it.

  bool operator==(const LoggedError&) const = default;
};

// Reads the driver's and the fabric manager's lines in order, whatever stands before their text.
class KernelLineParser {
 public:
  std::optional<LoggedError> parse(std::string_view line);

 private:
  std::optional<PciAddress> subject_;  // Of a message that has several lines.
};

// For an error whose text says more than its number. It names no devices.
std::optional<CheckFinding> finding_in(const LoggedError& error);

}  // namespace quoin::inline gpu
