#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/date_reader.hpp"
#include "workload/slurm/sacct_requests.hpp"

namespace quoin::inline workload::inline slurm {

// Gathers an export's records, in any order, and joins each job's attempts.
class SacctHistory {
 public:
  // Throws InputError for an option that cannot apply.
  explicit SacctHistory(const TraceOptions& options);

  Result<Time> read_time(std::string_view text);
  [[nodiscard]] bool has_time_zone() const { return options_.time_zone.has_value(); }

  Result<void> add(const SacctRecord& record);
  // Of the latest record or one of its steps. The busiest stands for the job.
  void add_sample(std::string_view job_id, const SacctGpuUse& sample);
  [[nodiscard]] std::int64_t gpus_of_latest() const;
  void count_steps(std::int64_t count) { counts_.steps += count; }
  void count_unstarted() { ++counts_.unstarted; }
  void note(std::string note) { notes_.push_back(std::move(note)); }

  Result<Trace> to_trace() &&;

 private:
  struct Attempt {
    std::string id;
    const SacctRequest* shared = nullptr;
    int cluster = 0;
    SacctState state = SacctState::ended;
    Time submit;
    Time arrival;
    Time start;
    std::optional<Duration> length;
    std::optional<Duration> time_limit;
    SacctGpuUse sample;
  };

  struct Counts {
    std::int64_t steps = 0;
    std::int64_t unstarted = 0;
    std::int64_t repeats = 0;
    std::int64_t requeued = 0;
    std::int64_t reshaped = 0;
    std::int64_t reused_ids = 0;
    std::int64_t running = 0;
    std::int64_t runaway = 0;
    double runaway_gpu_seconds = 0;
    std::int64_t het_components = 0;
    std::int64_t with_gpus = 0;
    std::int64_t typed_only = 0;
    std::int64_t sharing = 0;
    std::int64_t measured = 0;
    std::int64_t seen_busy = 0;
  };

  [[nodiscard]] std::vector<Attempt*> by_job();
  std::size_t take_job(std::span<Attempt* const> sorted, std::vector<Attempt*>& attempts);
  void settle_length(Attempt& attempt, const Attempt* previous);
  TraceJob join(std::span<Attempt* const> attempts, const SacctRequest& shared);
  void note_counts();

  const TraceOptions& options_;
  DateReader dates_;
  SacctRequests requests_;
  std::deque<Attempt> attempts_;
  std::map<std::string, int, std::less<>> clusters_;
  std::set<std::string, std::less<>> qos_names_;
  Time latest_;
  Counts counts_;
  std::vector<std::string> notes_;
};

}  // namespace quoin::inline workload::inline slurm
