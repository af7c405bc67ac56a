#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "core/context/context.hpp"
#include "core/jobs/job_entry.hpp"
#include "core/learned/memory.hpp"
#include "model/usage.hpp"

namespace quoin::core::inline usage {

// What jobs really take of the resources that feed their GPUs, beside what they ask for.
class LearnedNeeds {
 public:
  LearnedNeeds(const Context& context, const Inventory& inventory)
      : context_(context), inventory_(inventory) {}

  // What earlier jobs of this user, name and size used, where that is more than this one asks for.
  [[nodiscard]] NamedAmounts expected_of(const JobRequest& request) const;
  // The job's `learned_needs`, raised to what this pod is measured to use.
  NamedAmounts raised_by(const Reading& reading, const JobEntry& entry, int rank);
  // Learns from a pod that is ending.
  void note_peak(const Reading& peak, const JobEntry& entry, int rank);
  [[nodiscard]] std::vector<Oversized> oversized() const;

  void save(ArchiveWriter& out) const { uses_.save(out); }
  void load(ArchiveReader& in) { uses_.load(in); }

 private:
  struct Sizing {
    double asked = 0;
    double peak = 0;
    double asked_hours = 0;
    double pod_hours = 0;
  };

  const Context& context_;
  const Inventory& inventory_;
  Memory<Amount> uses_{8192};
  // By resource, user and name.
  std::map<std::tuple<std::string, std::string, std::string>, Sizing, std::less<>> sizings_;
};

// The request with those needs, each up to the most that any node can have.
JobRequest with_needs(JobRequest request, const NamedAmounts& learned, const Inventory& inventory);

}  // namespace quoin::core::inline usage
