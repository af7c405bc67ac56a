#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "workload/slurm/sacct_record.hpp"
#include "workload/trace_file.hpp"

namespace quoin::inline workload::inline slurm {

// What records with the same owner and resources share.
struct SacctRequest {
  std::shared_ptr<const JobRequest> request;
  // These serve a selection even if their columns are dropped.
  std::string queue;
  std::string user;
  std::int64_t gpus = 0;
};

// Makes a request of each record, and learns the partitions' nodes on the way.
class SacctRequests {
 public:
  // Throws InputError for an option that cannot apply.
  explicit SacctRequests(const TraceOptions& options);

  // Valid as long as this object is.
  Result<const SacctRequest*> request_of(const SacctRecord& record);
  [[nodiscard]] bool drops(std::string_view column) const { return dropped_.contains(column); }
  [[nodiscard]] std::vector<QueueSpec> partitions() const;
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  using TextField = std::string_view SacctRecord::*;

  struct Partition {
    std::unordered_set<std::string> node_lists;
    std::unordered_set<std::string> nodes;
    bool has_unknown_nodes = false;
  };

  void choose_source(std::string_view assignment);
  Result<void> learn_nodes(const SacctRecord& record);
  [[nodiscard]] std::vector<std::string> models_for(const std::vector<std::string_view>& types);
  SacctRequest build(const SacctRecord& record, int pods);

  std::set<std::string, std::less<>> dropped_;
  std::set<std::string> cluster_models_;
  bool cluster_is_known_ = false;
  bool ignored_gpu_types_ = false;
  TextField queue_ = &SacctRecord::partition;
  TextField user_ = &SacctRecord::user;
  std::string key_;
  std::unordered_map<std::string, SacctRequest> requests_;
  std::map<std::string, Partition, std::less<>> partitions_;
  std::size_t nodes_seen_ = 0;
};

}  // namespace quoin::inline workload::inline slurm
