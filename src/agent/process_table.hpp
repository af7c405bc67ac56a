#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/running_pod.hpp"
#include "exec/scope.hpp"
#include "gpu/sensors.hpp"

namespace quoin::agent {

// What a pod's processes take of their machine.
struct HostUse {
  std::optional<MilliCpus> cpus;  // Rates need two counts.
  std::optional<Bytes> io_per_second;
  Bytes memory;
};

// It outlives its clients, and NVML charges their work to it.
bool is_mps_server(pid_t pid);
bool does_compute_work(const GpuProcess& process);  // Which a probe would disturb.

// Finds the owner of each process on this machine. A pod's processes all descend from its supervisor, which
// adopts orphans, so an owner never changes and each ancestry is read once.
class ProcessTable {
 public:
  struct Owner {
    enum class Kind { pod, system, user, unseen };  // Unseen: it has exited, or is in another namespace.

    Kind kind = Kind::unseen;
    PodKey pod;
    pid_t supervisor = 0;
    std::string user;
  };

  void follow(const std::vector<RunningPod>& pods);
  [[nodiscard]] Owner owner_of(const GpuProcess& process);

  // Lists /proc, and reads only the pods' processes and those that are new.
  void count();
  [[nodiscard]] const HostUse* use_of(const PodKey& pod) const;  // Null until it has been counted.

 private:
  struct Tally {
    Duration cpu_time{};
    Bytes io;
    HostUse use;
    std::optional<ScopeUse> scope;
  };

  Owner lineage_of(pid_t pid);
  const std::string& name_of_user(uid_t uid);

  std::unordered_map<pid_t, Owner> owners_;
  std::unordered_map<uid_t, std::string> user_names_;
  std::map<PodKey, Tally> tallies_;
  Duration counted_at_uptime_{};
};

}  // namespace quoin::agent
