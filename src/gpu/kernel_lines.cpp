#include "gpu/kernel_lines.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <utility>

namespace quoin::inline gpu {
namespace {

constexpr int kXidOffTheBus = 79;
constexpr int kXidRecoveryAction = 154;

// Drops all up to the end of `marker`, if it is there.
bool skip_past(std::string_view& text, std::string_view marker) {
  const std::size_t start = text.find(marker);
  if (start == std::string_view::npos) return false;
  text.remove_prefix(start + marker.size());
  return true;
}

bool line_has(std::string_view line, std::string_view part) { return skip_past(line, part); }

template <typename Number>
bool take_logged_number(std::string_view& text, Number& number, int base = 10) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

// 0000:9b:00 or PCI:00000000:9B:00.0
std::optional<PciAddress> take_logged_address(std::string_view& text) {
  if (text.starts_with("PCI:")) skip_past(text, ":");
  PciAddress address;
  for (unsigned* part : {&address.domain, &address.bus}) {
    if (!take_logged_number(text, *part, 16) || !text.starts_with(':')) return std::nullopt;
    text.remove_prefix(1);
  }
  return take_logged_number(text, address.device, 16) ? std::optional(address) : std::nullopt;
}

// ADDRESS): CODE
std::optional<LoggedError> take_address_and_code(std::string_view& text) {
  const std::optional<PciAddress> address = take_logged_address(text);
  int code = 0;
  if (!address || !skip_past(text, "): ") || !take_logged_number(text, code) || code < 0) return std::nullopt;
  return LoggedError{.address = *address, .code = code};
}

std::optional<LoggedError> parse_xid_text(std::string_view text) {
  std::optional<LoggedError> error = take_address_and_code(text);
  if (!error) return std::nullopt;
  // A process's name is its user's to choose, so only what follows it is believed.
  if (skip_past(text, "name=")) text.remove_prefix(std::min(text.rfind(", "), text.size()));
  error->fatal = is_nvlink_event(error->code) && line_has(text, " Fatal ");
  if (error->code == kXidRecoveryAction && skip_past(text, " to 0x"))
    take_logged_number(text, error->recovery, 16);
  return error;
}

bool is_always_fatal_sxid(int code) {
  return code == 10003 || code == 12020 || code == 22003 || code == 22011 || (code >= 23001 && code <= 23017);
}

std::optional<LoggedError> parse_sxid_text(std::string_view text) {
  std::optional<LoggedError> error = take_address_and_code(text);
  if (!error || text.starts_with(", Data {")) return std::nullopt;
  error->of_switch = true;
  error->fatal = text.starts_with(", Fatal") || is_always_fatal_sxid(error->code);
  return error;
}

std::optional<LoggedError> parse_fabric_manager_text(std::string_view text) {
  LoggedError error{.of_switch = true, .fatal = text.starts_with("fatal")};
  if (!skip_past(text, "fatal error ") || !take_logged_number(text, error.code)) return std::nullopt;
  const auto address = skip_past(text, "pci bus id ") ? take_logged_address(text) : std::nullopt;
  if (!address) return std::nullopt;
  error.address = *address;
  error.fatal = error.fatal || is_always_fatal_sxid(error.code);
  return error;
}

std::optional<CheckFinding> recovery_finding(int recovery) {
  constexpr std::array<std::pair<XidAction, std::string_view>, 4> kCures = {{
      {XidAction::gate_gpu, "a reset"},
      {XidAction::gate_node, "a reboot"},
      {XidAction::gate_node, "an end to traffic between GPUs"},
      {XidAction::gate_gpu, "a drain and a reset"},
  }};
  if (recovery < 1 || recovery > std::ssize(kCures)) return std::nullopt;  // NVML numbers them from 1.
  const auto& [action, cure] = kCures.at(recovery - 1);
  return CheckFinding{.check = "recovery-action",
                      .action = action,
                      .evidence = fmt::format("Xid 154: the driver asks for {}", cure)};
}

}  // namespace

std::optional<LoggedError> KernelLineParser::parse(std::string_view line) {
  if (skip_past(line, "NVRM: Xid (")) return parse_xid_text(line);
  if (line_has(line, "nvidia-nvswitch") && skip_past(line, " SXid (")) return parse_sxid_text(line);
  if (skip_past(line, "detected NVSwitch ")) return parse_fabric_manager_text(line);
  if (!line_has(line, "NVRM: ")) return std::nullopt;
  if (skip_past(line, "NVRM: The NVIDIA GPU ") || skip_past(line, "NVRM: GPU at ") ||
      skip_past(line, "NVRM: GPU "))
    subject_ = take_logged_address(line);
  if (!line_has(line, "fallen off the bus")) return std::nullopt;
  const std::optional<PciAddress> address = std::exchange(subject_, std::nullopt);
  if (!address) return std::nullopt;
  return LoggedError{.address = *address, .code = kXidOffTheBus};
}

std::optional<CheckFinding> finding_in(const LoggedError& error) {
  if (error.of_switch) {
    return CheckFinding{
        .check = "nvswitch",
        .action = error.fatal ? XidAction::gate_node : XidAction::ignore,
        .evidence = fmt::format("SXid {}: a {} error of the NVSwitch at {:04x}:{:02x}:{:02x}", error.code,
                                error.fatal ? "fatal" : "non-fatal", error.address.domain, error.address.bus,
                                error.address.device)};
  }
  if (!error.fatal) return recovery_finding(error.recovery);
  return CheckFinding{.check = "nvlink",
                      .action = XidAction::gate_node,
                      .evidence = fmt::format("Xid {}: a fatal NVLink error", error.code)};
}

}  // namespace quoin::inline gpu
