#include "kube/gang_facts.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

namespace quoin::kube {

GangFacts facts_of_gang(Job job, JobRequest request, std::vector<GangPod> pods, int minimum) {
  std::ranges::sort(pods, {}, [](const GangPod& pod) {
    return std::tuple<bool, bool, Time, const std::string&>(!pod.seat, !pod.essential, pod.created, pod.uid);
  });
  std::map<PodShape, std::vector<const GangPod*>> by_shape;
  for (const GangPod& pod : pods) by_shape[pod.shape].push_back(&pod);

  GangFacts facts;
  std::vector<Pod> ranks;
  request.groups.clear();
  for (const auto& [shape, alike] : by_shape) {
    PodGroup group{.shape = shape, .count = static_cast<int>(alike.size()), .minimum = 0};
    for (const GangPod* pod : alike) {
      group.minimum += pod - pods.data() < minimum ? 1 : 0;
      ranks.push_back({static_cast<int>(request.groups.size()),
                       pod->seat ? PodState::placed : PodState::pending, pod->seat.value_or(Seat())});
      facts.uids.push_back(pod->uid);
    }
    request.groups.push_back(std::move(group));
  }
  job.request = std::make_shared<const JobRequest>(std::move(request));

  const auto seated = std::ranges::count(ranks, PodState::placed, &Pod::state);
  if (seated > 0) {
    if (!job.attempt) {
      job.attempt = Attempt{.began = pods.front().seated};
      job.nomination.reset();
      job.state = JobState::running;
      ++job.attempts;
    }
    job.attempt->pods = std::move(ranks);
    // A new leader must count the time limit from when the gang became whole, and not from its own start.
    const auto needed = std::min<std::ptrdiff_t>(minimum, std::ssize(pods));
    if (!job.attempt->whole_since && seated >= needed)
      job.attempt->whole_since = std::ranges::max(std::span(pods).first(needed), {}, &GangPod::seated).seated;
  }
  facts.job = std::move(job);
  return facts;
}

}  // namespace quoin::kube
