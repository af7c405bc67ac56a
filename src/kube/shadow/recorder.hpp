#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "exec/posix.hpp"
#include "kube/cache/cache.hpp"
#include "kube/shadow/record_folder.hpp"
#include "kube/telemetry/gpu_feed.hpp"

namespace quoin::kube::inline shadow {

// Records every GPU pod on the managed nodes, whoever schedules it, as a trace and a cluster file.
// A job that still runs is in the trace as if it ended at the last flush, until it does end.
class ShadowRecorder {
 public:
  // Carries on the record that the folder holds. Throws InputError if it cannot.
  ShadowRecorder(EventLoop& loop, Cache& cache, GpuFeed& feed, Cluster cluster,
                 const std::filesystem::path& folder, KubeLog log,
                 std::function<Time()> clock = wall_clock_now);
  ShadowRecorder(const ShadowRecorder&) = delete;
  ShadowRecorder& operator=(const ShadowRecorder&) = delete;

  // The first call must come once everything is listed, since a pod that is not there counts as gone.
  void note(const CacheChanges& changes);
  // It also flushes by itself. Throws if the files cannot be written, and loses nothing then.
  void flush();

 private:
  void note_pod(const std::string& uid, Time gone_at, std::set<std::string>& touched_gangs);
  void adopt(const KubePod& pod);
  void note_use(const GpuFeed::PodUse& use);
  void settle(const std::string& gang);
  void survey_nodes();
  void tick();

  EventLoop& loop_;
  const Cache& cache_;
  KubeLog log_;
  std::function<Time()> clock_;
  RecordFolder folder_;
  Cluster cluster_;  // With the nodes of the moment at which it had the most GPUs.
  ShadowProgress progress_;
  std::string ended_rows_;                      // Since the last flush.
  std::map<std::string, std::string> gang_of_;  // Of each member of a run, by uid.
  std::set<std::string> settled_pods_;
  bool listed_ = false;
  Subscription timer_;
};

}  // namespace quoin::kube::inline shadow
