#include "workload/slurm/sacct_history.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/format.hpp"
#include "workload/row_selector.hpp"

namespace quoin::inline workload::inline slurm {
namespace {

// Slurm lets a job overrun a little. One that is "running" this long after its limit only lost its end.
constexpr Duration kRunawayAfter = 24h;

}  // namespace

SacctHistory::SacctHistory(const TraceOptions& options)
    : options_(options),
      dates_(or_input_error(DateReader::in_zone(options.time_zone), "--time-zone")),
      requests_(options) {}

Result<Time> SacctHistory::read_time(std::string_view text) {
  Result<Time> time = dates_.read(text, options_.notation.date_order);
  if (time || options_.notation.date_order != DateOrder::unknown || !dates_.read(text, DateOrder::day_first))
    return time;
  return failure("{}, or give --date-order", time.error());
}

Result<void> SacctHistory::add(const SacctRecord& record) {
  if (record.id.empty()) return failure("the job has no id");
  const Result<const SacctRequest*> shared = requests_.request_of(record);
  if (!shared) return tl::unexpected(shared.error());
  auto cluster = clusters_.find(record.cluster);
  if (cluster == clusters_.end()) cluster = clusters_.emplace(record.cluster, clusters_.size()).first;
  if (!record.qos.empty() && !qos_names_.contains(record.qos)) qos_names_.emplace(record.qos);
  attempts_.push_back({.id = std::string(record.id),
                       .shared = *shared,
                       .cluster = cluster->second,
                       .state = record.state,
                       .submit = record.submit,
                       .arrival = std::min(record.eligible.value_or(record.submit), record.start),
                       .start = record.start,
                       .length = record.elapsed,
                       .time_limit = record.time_limit});
  latest_ = std::max(latest_, record.start + record.elapsed.value_or(0s));
  counts_.with_gpus += record.held.gpus() > 0 ? 1 : 0;
  counts_.typed_only += record.held.typed_gpus > 0 && !record.held.untyped_gpus ? 1 : 0;
  counts_.sharing += record.held.shares_gpus ? 1 : 0;
  return {};
}

std::int64_t SacctHistory::gpus_of_latest() const {
  return attempts_.empty() ? 0 : attempts_.back().shared->gpus;
}

void SacctHistory::add_sample(std::string_view job_id, const SacctGpuUse& sample) {
  if (gpus_of_latest() == 0 || attempts_.back().id != job_id) return;
  SacctGpuUse& most = attempts_.back().sample;
  most = {std::max(most.level, sample.level), std::max(most.memory, sample.memory)};
  counts_.seen_busy += sample.level > MilliGpus() ? 1 : 0;
}

// Each id's attempts together and in order, and the ids in the order of their first rows.
std::vector<SacctHistory::Attempt*> SacctHistory::by_job() {
  std::vector<std::pair<std::size_t, std::size_t>> places(attempts_.size());
  for (std::size_t at = 0; at < attempts_.size(); ++at)
    places[at] = {std::hash<std::string>()(attempts_[at].id), at};
  const auto id_at = [&](std::size_t at) -> const std::string& { return attempts_[at].id; };
  std::ranges::sort(places, [&](const auto& left, const auto& right) {
    if (left.first != right.first) return left.first < right.first;
    return std::tie(id_at(left.second), left.second) < std::tie(id_at(right.second), right.second);
  });
  std::pair<std::size_t, std::size_t> first;
  for (auto& place : places) {
    if (&place == places.data() || place.first != first.first || id_at(place.second) != id_at(first.second))
      first = place;
    place.first = first.second;
  }
  std::ranges::sort(places, [&](const auto& left, const auto& right) {
    if (left.first != right.first) return left.first < right.first;
    const Attempt& one = attempts_[left.second];
    const Attempt& other = attempts_[right.second];
    return std::tie(one.cluster, one.submit, one.start, one.length, left.second) <
           std::tie(other.cluster, other.submit, other.start, other.length, right.second);
  });
  std::vector<Attempt*> sorted(places.size());
  std::ranges::transform(places, sorted.begin(), [&](const auto& place) { return &attempts_[place.second]; });
  return sorted;
}

// Fills `attempts` with those of the first job, and returns how many records that took.
std::size_t SacctHistory::take_job(std::span<Attempt* const> sorted, std::vector<Attempt*>& attempts) {
  attempts = {sorted.front()};
  std::size_t taken = 1;
  for (; taken < sorted.size(); ++taken) {
    const Attempt& last = *attempts.back();
    const Attempt& next = *sorted[taken];
    if (next.id != last.id || next.cluster != last.cluster) break;
    const bool goes_on = last.state == SacctState::interrupted || last.state == SacctState::resized;
    const bool was_resized = last.state == SacctState::resized && next.state != SacctState::resized;
    if (next.submit == last.submit && next.start == last.start && !was_resized) {
      ++counts_.repeats;  // Exports that overlap. The longer record is the later.
      attempts.back() = sorted[taken];
    } else if (next.submit == last.submit || (goes_on && next.shared->user == last.shared->user)) {
      attempts.push_back(sorted[taken]);
    } else {
      break;
    }
  }
  return taken;
}

void SacctHistory::settle_length(Attempt& attempt, const Attempt* previous) {
  Duration length = attempt.length.value_or(latest_ - attempt.start);
  // After a resize, the record repeats the original start and the whole run.
  if (previous != nullptr && previous->state == SacctState::resized && attempt.start < attempt.submit) {
    length = std::max<Duration>(length - (attempt.submit - attempt.start), 0s);
    attempt.start = attempt.submit;
  }
  if (attempt.state == SacctState::running) {
    const bool runaway = attempt.time_limit && length > *attempt.time_limit + kRunawayAfter;
    ++(runaway ? counts_.runaway : counts_.running);
    if (runaway) {
      counts_.runaway_gpu_seconds += static_cast<double>(attempt.shared->gpus) * in_seconds(length);
      length = *attempt.time_limit;
    }
  }
  attempt.length = length;
}

TraceJob SacctHistory::join(std::span<Attempt* const> attempts, const SacctRequest& shared) {
  TraceJob job{.id = attempts.front()->id, .submit = attempts.front()->arrival, .request = shared.request};
  SacctGpuUse most;
  bool reshaped = false;
  const Attempt* previous = nullptr;
  for (Attempt* attempt : attempts) {
    settle_length(*attempt, previous);
    Duration length = *attempt->length;
    // A job has one size, so a smaller attempt is shortened to hold the same GPU-seconds.
    if (attempt->shared->gpus != shared.gpus) {
      const double part = static_cast<double>(attempt->shared->gpus) / static_cast<double>(shared.gpus);
      length = std::chrono::round<Duration>(length * part);
      reshaped = true;
    }
    const Time start = std::max(attempt->start, previous != nullptr ? job.recorded.back().end : job.submit);
    if (previous != nullptr && previous->state == SacctState::resized) {
      job.recorded.back().end += length;
    } else {
      job.recorded.push_back({start, start + length});
    }
    job.behaviour.duration += length;
    most = {std::max(most.level, attempt->sample.level), std::max(most.memory, attempt->sample.memory)};
    previous = attempt;
  }
  if (!requests_.drops("gpu_memory_used")) job.behaviour.gpu_memory_used = most.memory;
  // A site that cannot measure its GPUs records zeros.
  if (most.level && counts_.seen_busy > 0 && !requests_.drops("usage")) {
    job.behaviour.usage = {{std::max<Duration>(job.behaviour.duration, 1s), *most.level}};
    ++counts_.measured;
  }
  counts_.requeued += job.recorded.size() > 1 ? 1 : 0;
  counts_.reshaped += reshaped ? 1 : 0;
  counts_.het_components += job.id.find('+') != std::string::npos ? 1 : 0;
  return job;
}

Result<Trace> SacctHistory::to_trace() && {
  if (attempts_.empty()) return tl::unexpected(with_sacct_advice("this sacct export has no job that ran"));
  const std::vector<Attempt*> sorted = by_job();
  const std::array<std::string, 2> columns = {"queue", "user"};
  RowSelector selector(options_.selection, columns);
  Trace trace{.format = "sacct", .queues = requests_.partitions()};
  trace.jobs.reserve(sorted.size());
  std::vector<Attempt*> attempts;
  int uses_of_id = 0;
  for (std::size_t at = 0; at < sorted.size();) {
    uses_of_id = at > 0 && sorted[at]->id == sorted[at - 1]->id ? uses_of_id + 1 : 1;
    at += take_job(std::span(sorted).subspan(at), attempts);
    const SacctRequest& largest =
        *std::ranges::max(attempts, {}, [](const Attempt* one) { return one->shared->gpus; })->shared;
    const std::array<std::string_view, 2> names = {largest.queue, largest.user};
    if (!selector.keeps(names, attempts.front()->arrival)) continue;
    trace.jobs.push_back(join(attempts, largest));
    if (uses_of_id == 1) continue;
    trace.jobs.back().id += fmt::format("#{}", uses_of_id);
    ++counts_.reused_ids;
  }
  if (const Result<void> kept = selector.finish(notes_); !kept) return tl::unexpected(kept.error());
  attempts_.clear();
  sort_by_submit(trace.jobs);

  note_counts();
  std::ranges::move(requests_.notes(), std::back_inserter(notes_));
  trace.notes = std::move(notes_);
  return trace;
}

void SacctHistory::note_counts() {
  const auto count = [&](std::int64_t number, std::string_view noun, std::string_view sentence) {
    if (number > 0) note(fmt::format(fmt::runtime(sentence), plural(number, noun)));
  };
  count(counts_.steps, "step", "Left out, as part of a job: {}.");
  count(counts_.unstarted, "record", "Left out, as pending or cancelled before a start: {}.");
  count(counts_.repeats, "record", "Left out, as the repeat of another: {}.");
  count(counts_.requeued, "job", "Requeued, and replayed as one run as long as all attempts together: {}.");
  count(counts_.reshaped, "job", "Resized, and replayed at the largest size for the same GPU-seconds: {}.");
  count(counts_.reused_ids, "job", "Told from an earlier job of the same id by #2, #3 and so on: {}.");
  count(counts_.running, "job", "Still running at the export, and replayed as far as recorded: {}.");
  count(counts_.runaway, "job",
        fmt::format("Cut to the time limit, as a runaway record still \"running\" over a day past it: {{}}, "
                    "with {:.0f} GPU-seconds on record. See sacctmgr show runawayjobs.",
                    counts_.runaway_gpu_seconds));
  count(counts_.het_components, "component", "Replayed apart, though part of a heterogeneous job: {}.");
  count(counts_.sharing, "record", "Replayed without the GPU shards or MPS shares that Slurm gave: {}.");
  count(counts_.measured, "job", "GPU use is Slurm's gres/gpuutil, taken as steady over the run, for {}.");
  if (counts_.with_gpus == 0) {
    note("No job holds a GPU. Slurm records GPUs only if AccountingStorageTRES has gres/gpu.");
  } else if (counts_.typed_only > 0) {
    note(
        "The site counts GPUs by type only, so jobs on a type that AccountingStorageTRES lacks show no GPU.");
  }
  if (clusters_.size() > 1)
    note(fmt::format("The export mixes {} clusters. sacct -M picks one.", clusters_.size()));
  if (qos_names_.size() > 1) {
    note(fmt::format("All jobs have one priority, since sacct does not say how its {} QOS rank.",
                     qos_names_.size()));
  }
}

}  // namespace quoin::inline workload::inline slurm
