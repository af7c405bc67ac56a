#include <fmt/core.h>

#include <future>
#include <thread>

#include "base/time.hpp"
#include "bench/bench.hpp"
#include "bench/process_cost.hpp"
#include "kube_harness/binding_watch.hpp"
#include "kube_harness/control_plane.hpp"
#include "kube_harness/manifests.hpp"

namespace quoin {
namespace {

struct KubeLoad {
  int nodes;
  int gpus_a_node;
  int pods;  // Of one GPU each.
};

// Both end five eighths full.
constexpr KubeLoad kUsualLoad{.nodes = 1'000, .gpus_a_node = 8, .pods = 5'000};
constexpr KubeLoad kLargeLoad{.nodes = 5'000, .gpus_a_node = 16, .pods = 50'000};

constexpr int kAdminConnections = 8;  // More add only latency.
constexpr Duration kStalledAfter = 120s;
// A scheduler's events trail its bindings, and they are part of its cost.
constexpr Duration kSettlesWithin = 3s;
constexpr const char* kLoadedPods = "/api/v1/namespaces/default/pods";

// A fresh control plane that holds fake nodes and pods that all wait.
class LoadedCluster {
 public:
  LoadedCluster(const KubeLoad& load, const std::string& scheduler) : load_(load) {
    in_parallel(load.nodes, [&](AdminClient& admin, int index) {
      admin.post("/api/v1/nodes", NodeManifest(fmt::format("node{}", index)).gpus(load.gpus_a_node).json());
    });
    in_parallel(load.pods, [&](AdminClient& admin, int index) {
      admin.post(kLoadedPods, PodManifest(fmt::format("pod{}", index)).scheduler(scheduler).json());
    });
    watch_.emplace(plane_.access());
  }

  ControlPlane& plane() { return plane_; }

  void bind_blindly() {
    in_parallel(load_.pods, [&](AdminClient& admin, int index) {
      const std::string pod = fmt::format("pod{}", index);
      admin.post(fmt::format("{}/{}/binding", kLoadedPods, pod),
                 binding_manifest(pod, fmt::format("node{}", index % load_.nodes)));
    });
  }

  // Waits for every pod to be bound. The rate runs from the first binding to the last.
  [[nodiscard]] double bindings_a_second() const {
    const auto began = std::chrono::steady_clock::now();
    BindingWatch::Tally tally;
    while (std::cmp_less(tally.bindings, load_.pods)) {
      if (std::chrono::steady_clock::now() > std::max(began, tally.last) + kStalledAfter)
        throw std::runtime_error(fmt::format("only {} of {} pods were bound", tally.bindings, load_.pods));
      std::this_thread::sleep_for(250ms);
      tally = watch_->tally();
    }
    for (const auto& [node, gpus] : tally.most_gpus) {
      if (gpus > load_.gpus_a_node) throw std::runtime_error(node + " was overbooked");
    }
    return (load_.pods - 1) / std::chrono::duration<double>(tally.last - tally.first).count();
  }

  [[nodiscard]] std::vector<std::string> cost_of(const std::string& name, const Background& scheduler) const {
    const double rate = bindings_a_second();
    std::this_thread::sleep_for(kSettlesWithin);
    const double cpu = cpu_seconds_of(scheduler.pid());
    return {name, fmt::format("{:.0f}", rate), fmt::format("{:.2f} s", cpu),
            fmt::format("{:.3f} ms", 1000 * cpu / load_.pods),
            fmt::format("{:.0f} MiB", memory_bytes_of(scheduler.pid(), "VmHWM:") / (1 << 20))};
  }

 private:
  void in_parallel(int count, const std::function<void(AdminClient&, int)>& request) const {
    std::vector<std::future<void>> connections;
    connections.reserve(kAdminConnections);
    for (int first = 0; first < kAdminConnections; ++first) {
      connections.push_back(std::async(std::launch::async, [&, first] {
        AdminClient admin(plane_.access());
        for (int index = first; index < count; index += kAdminConnections) request(admin, index);
      }));
    }
    for (std::future<void>& connection : connections) connection.get();
  }

  KubeLoad load_;
  ControlPlane plane_;
  std::optional<BindingWatch> watch_;
};

std::vector<std::string> quoin_under_load(const std::string& name, const KubeLoad& load) {
  LoadedCluster cluster(load, "quoin");
  const TempDir dir;
  try {
    return cluster.cost_of(name, *cluster.plane().start_quoin({}, dir.path("quoin.log")));
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("{}; Quoin said:\n{:.4000}", error.what(), contents_of(dir.path("quoin.log"))));
  }
}

std::vector<std::string> stock_scheduler_under_load() {
  LoadedCluster cluster(kUsualLoad, "default-scheduler");
  return cluster.cost_of("kube-scheduler, rate limit raised", *cluster.plane().start_stock_scheduler());
}

std::vector<std::string> api_server_ceiling() {
  LoadedCluster cluster(kUsualLoad, "none");
  cluster.bind_blindly();
  return {"no scheduler: the API server's ceiling", fmt::format("{:.0f}", cluster.bindings_a_second()), "",
          "", ""};
}

Table scheduler_cost_table() {
  if (const auto missing = missing_kube_program()) throw MissingData(*missing + " on the PATH");
  return results_table({"", "bindings a second", "CPU", "CPU a pod", "peak memory"});
}

}  // namespace

Table bench_kube() {
  Table table = scheduler_cost_table();
  table.add_row(quoin_under_load("quoin kube", kUsualLoad));
  table.add_row(stock_scheduler_under_load());
  table.add_row(api_server_ceiling());
  return table;
}

Table bench_kube_large() {
  Table table = scheduler_cost_table();
  for (const KubeLoad& load : {kUsualLoad, kLargeLoad}) {
    table.add_row(quoin_under_load(
        fmt::format("{} nodes of {} GPUs, {} pods", load.nodes, load.gpus_a_node, load.pods), load));
  }
  return table;
}

}  // namespace quoin
