#pragma once

#include "core/predict/batches.hpp"
#include "model/summaries.hpp"

namespace quoin::core::inline predict {

// Learns run times from jobs that have ended.
//
// It keeps a histogram for ever narrower classes of job, from all jobs down to one user's jobs of one name
// and shape and then its batch, and each class pulls the forecast toward its own past as far as it has
// evidence. Jobs with a time limit are counted in fractions of it. A job's `estimate` is a second opinion,
// corrected by how that user's estimates have turned out, and weighted by which of the two has lately been
// closer.
class Predictor {
 public:
  [[nodiscard]] Distribution predict(const Job& job, Time now) const;

  // Call whenever a job may have begun to run as a whole, or ceased to.
  void note_running(const Job& job, bool runs);
  // `expected` is the median that was forecast when the job started.
  void learn(const Job& job, Duration run_time, Duration expected);

  [[nodiscard]] PredictionError error() const;

  void save(ArchiveWriter& out) const;
  void load(ArchiveReader& in);
  Batches& batches() { return batches_; }

 private:
  struct Histogram {
    Distribution::Weights counts{};
    float total = 0;
  };
  // Recent mean errors, in bins. They start out favouring neither.
  struct Trust {
    float history_error = 2;
    float estimate_error = 2;
  };

  [[nodiscard]] Distribution from_history(const JobRequest& request) const;
  [[nodiscard]] Distribution from_estimate(const JobRequest& request) const;
  void pull_toward(Distribution& distribution, Fingerprint key) const;
  void count(Fingerprint key, int bin);

  Memory<Histogram> histograms_{8192};
  Memory<Trust> trust_{2048};
  Batches batches_;
  std::array<std::int64_t, Distribution::kBins> misses_{};  // By how many bins the median was off.
};

}  // namespace quoin::core::inline predict
