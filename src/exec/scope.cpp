#include "exec/scope.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string_view>

#include "base/text.hpp"
#include "exec/posix.hpp"

namespace quoin::inline exec {
namespace {

// From a file whose lines are each a name and a number.
std::optional<std::int64_t> counter_in(const std::optional<std::string>& text, std::string_view wanted) {
  std::istringstream lines(text.value_or(""));
  std::string name;
  std::int64_t count = 0;
  while (lines >> name >> count) {
    if (name == wanted) return count;
  }
  return std::nullopt;
}

}  // namespace

bool systemd_runs() { return std::filesystem::is_directory("/run/systemd/system"); }

bool pods_get_scopes() {
  const char* variable = std::getenv("QUOIN_CONFINE");
  const std::string_view choice = variable != nullptr ? variable : "";
  if (choice.empty()) return geteuid() == 0 && systemd_runs();
  if (choice != "systemd" && choice != "none")
    throw InputError(fmt::format("QUOIN_CONFINE: {} is neither systemd nor none", in_quotes(choice)));
  return choice == "systemd";
}

std::string card_file(int minor_number) { return fmt::format("/dev/nvidia{}", minor_number); }

// A closed policy already allows /dev/null and its like. `char-NAME` is a driver's group in /proc/devices,
// and systemd passes over what a machine does not have.
std::vector<std::string> devices_for_gpus(const std::vector<int>& minor_numbers) {
  std::vector<std::string> devices = {"char-pts",
                                      "/dev/ptmx",
                                      "/dev/tty",
                                      "/dev/fuse",
                                      "/dev/net/tun",
                                      "char-infiniband_verbs",
                                      "/dev/infiniband/rdma_cm"};
  if (minor_numbers.empty()) return devices;
  devices.insert(devices.end(), {"/dev/nvidiactl", "/dev/nvidia-modeset", "char-nvidia-uvm",
                                 "char-nvidia-caps-imex-channels", "char-nvidia-fs", "/dev/gdrdrv"});
  for (const int minor : minor_numbers) devices.push_back(card_file(minor));
  return devices;
}

// The filter answers access() as it does open(), which would wake the card.
bool is_denied(const std::string& device) { return access(device.c_str(), R_OK) != 0 && errno == EPERM; }

std::optional<std::string> own_card_numbers(const std::vector<CardFile>& cards,
                                            const std::function<bool(const std::string&)>& denies) {
  std::vector<int> numbers;
  int open_cards = 0;
  for (const CardFile& card : cards) {
    if (card.is_own) numbers.push_back(open_cards);
    if (card.is_own || !denies(card.path)) ++open_cards;
  }
  if (open_cards == std::ssize(cards)) return std::nullopt;
  return fmt::to_string(fmt::join(numbers, ","));
}

std::optional<ScopeUse> use_of_scope_around(pid_t pid) {
  const std::string groups = "\n" + read_file(fmt::format("/proc/{}/cgroup", pid)).value_or("");
  const std::size_t line = groups.find("\n0::/quoin.slice/");
  if (line == std::string::npos) return std::nullopt;
  const std::size_t start = groups.find('/', line);
  const Path folder = "/sys/fs/cgroup" + groups.substr(start, groups.find('\n', start) - start);

  const std::optional<std::string> memory = read_file(folder / "memory.stat");
  const std::optional<std::int64_t> cpu = counter_in(read_file(folder / "cpu.stat"), "usage_usec");
  if (!memory || !cpu) return std::nullopt;
  return ScopeUse{
      .cpu_time = std::chrono::floor<Duration>(*cpu * 1us),
      .memory = Bytes(counter_in(memory, "anon").value_or(0) + counter_in(memory, "shmem").value_or(0)),
      .ran_out_of_memory = counter_in(read_file(folder / "memory.events"), "oom_kill") > 0};
}

}  // namespace quoin::inline exec
