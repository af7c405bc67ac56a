#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "kube/gangs.hpp"
#include "server/live_clock.hpp"

namespace quoin {

// Drives the engine from the API server's facts. All that changed in one turn of the loop is settled
// together.
class KubeScheduler : public KubeStage {
 public:
  struct Options {
    Rules rules;
    std::string learned;
    bool evicts = true;
    Duration gang_patience = 30s;
    NotifyPod notify;
    // Called once the engine has heard of the nodes, and before it decides.
    std::function<void(const CacheChanges&)> on_changes;
  };

  // The cache must be whole by the time the loop next turns.
  KubeScheduler(EventLoop& loop, KubeCache& cache, PodWriter& writer, Options options);

  void settle_soon();

  Time now() override { return clock_.now(); }
  Engine& engine() override { return engine_; }
  void tell(Event event) override;
  [[nodiscard]] std::optional<NodeId> node_id(const std::string& name) const override;
  [[nodiscard]] const std::string& node_name(NodeId id) const override { return node_names_.at(id.value()); }
  [[nodiscard]] std::optional<RankedPod> seat_of(const std::string& uid) const override {
    return gangs_.seat_of(uid);
  }
  [[nodiscard]] std::vector<JobId> jobs() const override { return gangs_.jobs(); }
  [[nodiscard]] std::vector<std::string> pods_of(JobId job) const override { return gangs_.pods_of(job); }
  [[nodiscard]] std::vector<std::string> waiting_pods() const override { return gangs_.waiting_pods(); }
  Explanation why_waiting(const std::string& uid) override { return gangs_.why_waiting(uid); }
  void on_decision(std::function<void(const Decision&)> observer) override {
    observers_.push_back(std::move(observer));
  }

 private:
  NodeId id_of_node(const std::string& name);
  void settle();
  void hear_nodes(const CacheChanges& changes);
  void hear_foreign_pod(const std::string& uid);
  void act_on(const std::vector<Decision>& decisions);

  EventLoop& loop_;
  KubeCache& cache_;
  std::function<void(const CacheChanges&)> on_changes_;
  LiveClock clock_{Time()};
  Engine engine_;
  Gangs gangs_;
  std::vector<std::string> node_names_;
  std::unordered_map<std::string, NodeId> node_ids_;
  std::unordered_map<std::string, ForeignClaimed> foreign_;
  ForeignId last_foreign_;
  std::vector<std::function<void(const Decision&)>> observers_;
  bool picture_complete_ = false;
  bool settle_due_ = false;
  Subscription wakeup_;
};

}  // namespace quoin
