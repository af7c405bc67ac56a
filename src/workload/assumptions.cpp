#include "workload/assumptions.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/format.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "config/request_fields.hpp"
#include "workload/behaviour_fields.hpp"
#include "workload/layout.hpp"

namespace quoin::inline workload {
namespace {

// Their defaults are ordinary values, so a job never lacks them.
constexpr std::array<std::string_view, 3> kNeverMissing = {"pods", "gpus", "queue"};

// Each of these returns how many jobs it changed.
Result<std::int64_t> assume_request(Trace& trace, const RequestField& field, std::string_view value) {
  JobRequest trial;
  if (const Result<void> set = field.set(trial, value); !set) return tl::unexpected(set.error());
  using Shared = std::shared_ptr<const JobRequest>;
  std::map<Shared, Shared> replacements;
  std::int64_t changed = 0;
  for (TraceJob& job : trace.jobs) {
    if (!field.get(*job.request).empty()) continue;
    Shared& replacement = replacements[job.request];
    if (!replacement) {
      JobRequest request = *job.request;
      if (const Result<void> set = field.set(request, value); !set) return tl::unexpected(set.error());
      replacement = std::make_shared<const JobRequest>(std::move(request));
    }
    job.request = replacement;
    ++changed;
  }
  return changed;
}

Result<std::int64_t> assume_behaviour(Trace& trace, const BehaviourField& field, std::string_view value) {
  Behaviour trial;
  if (const Result<void> set = field.set(trial, value); !set) return tl::unexpected(set.error());
  std::int64_t changed = 0;
  for (TraceJob& job : trace.jobs)
    changed += field.get(job.behaviour).empty() && field.set(job.behaviour, value) ? 1 : 0;
  return changed;
}

Result<std::int64_t> assume_column(Trace& trace, const std::string& column, std::string_view value) {
  const auto with_name = [&](const std::string& cause) { return fmt::format("{}: {}", column, cause); };
  std::vector<std::string_view> known;
  for (const RequestField& field : request_fields()) {
    if (std::ranges::count(kNeverMissing, field.name) > 0) continue;
    if (field.name == column) return assume_request(trace, field, value).map_error(with_name);
    known.push_back(field.name);
  }
  for (const BehaviourField& field : behaviour_fields()) {
    if (field.name == column) return assume_behaviour(trace, field, value).map_error(with_name);
    known.push_back(field.name);
  }
  if (std::ranges::count(kNeverMissing, column) > 0) return failure("no job lacks {}", in_quotes(column));
  return tl::unexpected(unknown_name("column", column, known));
}

struct MissingFact {
  bool (*is_given)(const TraceJob& job);
  std::string_view note;
};

constexpr MissingFact kMissingFacts[] = {
    {[](const TraceJob& job) { return !job.behaviour.usage.empty(); },
     "The trace does not say how busy the GPUs were. Every job counts as fully busy, so no idleness shows, "
     "and none is lent or reclaimed."},
    {[](const TraceJob& job) { return job.request->effective_preemptible() == Preemptible::yes; },
     "No job is known to save its work, so none is preempted for priority. --assume checkpoint=30m tries "
     "it."},
    {[](const TraceJob& job) { return job.behaviour.comm > 0; },
     "The trace does not say how much jobs communicate, so a scattered placement costs nothing. "
     "--assume comm=0.2 tries it, on a cluster with levels."},
};

}  // namespace

Result<void> assume(Trace& trace, std::string_view assumption) {
  const std::size_t equals = assumption.find('=');
  if (equals == std::string_view::npos)
    return failure("{} is not COLUMN=VALUE, such as checkpoint=30m", in_quotes(assumption));
  const std::string column = canonical_column(assumption.substr(0, equals));
  const std::string_view value = trim(assumption.substr(equals + 1));
  return assume_column(trace, column, value).map([&](std::int64_t changed) {
    trace.notes.push_back(fmt::format("{}={} is assumed for the {} that gave no {}.", column, value,
                                      plural(changed, "job"), column));
  });
}

void note_what_is_missing(Trace& trace) {
  for (const MissingFact& fact : kMissingFacts) {
    if (std::ranges::none_of(trace.jobs, fact.is_given)) trace.notes.emplace_back(fact.note);
  }
}

}  // namespace quoin::inline workload
