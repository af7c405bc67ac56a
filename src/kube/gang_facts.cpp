#include "kube/gang_facts.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace quoin {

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
      job.hold.reset();
      job.state = JobState::running;
      ++job.attempts;
    }
    job.attempt->pods = std::move(ranks);
    // The driver rolls a half gang back itself, and does not leave that to the engine's timer.
    if (!job.attempt->whole_since) job.attempt->whole_since = job.attempt->began;
  }
  facts.job = std::move(job);
  return facts;
}

}  // namespace quoin
