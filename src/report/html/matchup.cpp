#include "report/html/matchup.hpp"

#include <algorithm>
#include <map>

namespace quoin::inline report::inline html {
namespace {

constexpr double kNoticeableSeconds = 60;
constexpr double kNoticeableShareOfWait = 0.05;
constexpr double kNoticeableShareOfCluster = 0.005;
constexpr std::size_t kWorstShown = 8;

Edge edge_of(double gain, double noticeable) {
  if (gain > noticeable) return Edge::better;
  return gain < -noticeable ? Edge::worse : Edge::level;
}

template <typename Item, typename Projection>
void keep_worst(std::vector<Item>& items, Projection rank) {
  std::ranges::sort(items, {}, rank);
  items.resize(std::min(items.size(), kWorstShown));
}

}  // namespace

Matchup choose_matchup(const Comparison& comparison) {
  const std::vector<Contender>& all = comparison.contenders;
  const auto candidate = std::ranges::find(all, ComparisonRole::candidate, &Contender::role);
  if (candidate == all.end()) return {.subject = all.size() - 1};

  Matchup matchup{.subject = static_cast<std::size_t>(candidate - all.begin())};
  const std::optional<Fidelity>& fidelity = comparison.fidelity;
  for (std::size_t place = 0; place < all.size(); ++place) {
    if (all[place].role == ComparisonRole::recorded && fidelity && fidelity->close)
      return {matchup.subject, place};
    if (all[place].role != ComparisonRole::baseline) continue;
    if (fidelity && fidelity->baseline == all[place].policy) return {matchup.subject, place};
    if (!matchup.rival || all[place].figures.wait.mean < all[*matchup.rival].figures.wait.mean)
      matchup.rival = place;
  }
  return matchup;
}

std::vector<JobWaits> comparable_waits(const Comparison& comparison, const Matchup& matchup) {
  std::vector<JobWaits> waits;
  waits.reserve(comparison.contenders.size());
  for (const Contender& contender : comparison.contenders)
    waits.push_back(waits_of(*comparison.trace, contender));
  for (std::size_t job = 0; job < comparison.trace->jobs.size(); ++job) {
    if (waits[matchup.subject][job] && waits[matchup.rival.value_or(matchup.subject)][job]) continue;
    for (JobWaits& column : waits) column[job].reset();
  }
  return waits;
}

Time work_cutoff(const Comparison& comparison) {
  Time first_end = kNever;
  for (const Contender& contender : comparison.contenders)
    first_end = std::min(first_end, contender.history.end);
  const std::vector<TraceJob>& jobs = comparison.trace->jobs;
  const bool all_at_once = jobs.empty() || jobs.front().submit == jobs.back().submit;
  return all_at_once ? first_end : std::min(first_end, jobs.back().submit);
}

Scorecard score_contender(const Trace& trace, const Contender& contender, const JobWaits& waits,
                          Time cutoff) {
  Scorecard score{.waits = total_waits(trace, waits)};
  for (const sim::AttemptRecord& attempt : contender.history.attempts) {
    if (attempt.pods.empty() || !waits[attempt.job]) continue;
    const Time start = std::ranges::min(attempt.pods, {}, &sim::PodRecord::start).start;
    if (start >= cutoff) continue;
    const double share =
        attempt.end <= cutoff ? 1 : in_seconds(cutoff - start) / in_seconds(attempt.end - start);
    score.work_gpu_hours +=
        share * sim::gpu_seconds_computed(trace.jobs[attempt.job], attempt, attempt.kept) / 3600;
  }
  for (const sim::GpuUse use :
       {sim::GpuUse::idle, sim::GpuUse::starved, sim::GpuUse::slowed, sim::GpuUse::gang_wait,
        sim::GpuUse::lost_to_eviction, sim::GpuUse::lost_to_faults})
    score.wasted_gpu_hours += contender.figures.account[use] / 3600;
  for (const NodeSpec& node : contender.cluster.nodes)
    score.all_gpu_hours += node.gpus * in_seconds(cutoff - contender.history.begin) / 3600;
  return score;
}

std::string_view Edges::overall() const {
  const auto [least, most] = std::minmax({mean_wait, waiting, work, waste});
  if (most == Edge::better) return least == Edge::worse ? "mixed" : "better";
  return least == Edge::worse ? "worse" : "level";
}

Edges compare_scores(const Scorecard& subject, const Scorecard& rival) {
  const double hours = kNoticeableShareOfCluster * rival.all_gpu_hours;
  return {.mean_wait = edge_of(rival.waits.mean - subject.waits.mean,
                               std::max(kNoticeableSeconds, kNoticeableShareOfWait * rival.waits.mean)),
          .waiting = edge_of(rival.waits.gpu_hours - subject.waits.gpu_hours,
                             std::max(hours, kNoticeableShareOfWait * rival.waits.gpu_hours)),
          .work = edge_of(subject.work_gpu_hours - rival.work_gpu_hours, hours),
          .waste = edge_of(rival.wasted_gpu_hours - subject.wasted_gpu_hours, hours)};
}

Setbacks find_setbacks(const Comparison& comparison, const Matchup& matchup,
                       const std::vector<JobWaits>& waits) {
  const std::size_t rival = matchup.rival.value_or(matchup.subject);
  Setbacks setbacks;
  std::map<std::string_view, Setbacks::LateUser> users;
  for (std::size_t job = 0; job < comparison.trace->jobs.size(); ++job) {
    if (!waits[rival][job]) continue;
    const Time ours = comparison.contenders[matchup.subject].history.jobs[job].finished;
    const Time theirs = comparison.contenders[rival].history.jobs[job].finished;
    const double delay = ours != kNever && theirs != kNever
                             ? in_seconds(ours - theirs)
                             : *waits[matchup.subject][job] - *waits[rival][job];
    const Edge edge = edge_of(-delay, kNoticeableSeconds);
    if (edge == Edge::worse) setbacks.worst_jobs.push_back({job, delay});
    setbacks.jobs_sooner += edge == Edge::better ? 1 : 0;
    setbacks.jobs_level += edge == Edge::level ? 1 : 0;
    Setbacks::LateUser& user = users[comparison.trace->jobs[job].request->user];
    user.mean_delay += (delay - user.mean_delay) / static_cast<double>(++user.jobs);
  }
  users.erase("");
  for (const auto& [name, user] : users) {
    if (user.mean_delay > kNoticeableSeconds)
      setbacks.worst_users.push_back({name, user.jobs, user.mean_delay});
  }
  setbacks.jobs_later = std::ssize(setbacks.worst_jobs);
  setbacks.users = std::ssize(users);
  setbacks.users_later = std::ssize(setbacks.worst_users);
  keep_worst(setbacks.worst_jobs, [](const auto& late) { return std::pair(-late.delay, late.job); });
  keep_worst(setbacks.worst_users, [](const auto& late) { return std::pair(-late.mean_delay, late.name); });
  return setbacks;
}

}  // namespace quoin::inline report::inline html
