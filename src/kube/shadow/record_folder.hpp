#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "kube/shadow/watched_run.hpp"
#include "model/cluster.hpp"

namespace quoin::kube::inline shadow {

// What a restarted recorder needs, so that it neither loses a job nor repeats one.
struct ShadowProgress {
  Time saved;
  std::int64_t settled_bytes = 0;          // The part of jobs.csv that holds ended jobs, and never changes.
  std::map<std::string, WatchedRun> runs;  // By gang.
  std::vector<std::string> settled_pods;   // Those of ended jobs that the cluster still lists, by uid.
};

// A shadow record's files. Each is replaced whole, so any can be copied at any time.
class RecordFolder {
 public:
  // Throws InputError if it cannot be written, or holds files that are not a record's.
  explicit RecordFolder(const std::filesystem::path& folder);

  // These throw InputError if the record is damaged.
  [[nodiscard]] ShadowProgress read_progress() const;
  [[nodiscard]] std::vector<NodeSpec> read_nodes() const;

  // Puts `ended` rows after the settled part, and `running` rows after those. Returns the new settled size.
  // Until progress is written with that, a restart goes back to the old one, which is still true.
  [[nodiscard]] std::int64_t write_jobs(std::int64_t settled_bytes, std::string_view ended,
                                        std::string_view running) const;
  void write_progress(const ShadowProgress& progress) const;
  void write_cluster_file(const Cluster& cluster) const;

 private:
  std::filesystem::path jobs_;
  std::filesystem::path cluster_;
  std::filesystem::path progress_;
};

}  // namespace quoin::kube::inline shadow
