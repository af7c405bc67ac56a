#include "workload/pod_list.hpp"

#include <map>
#include <string_view>
#include <unordered_set>

#include "base/error.hpp"
#include "base/format.hpp"

namespace quoin::inline workload {
namespace {

constexpr std::int64_t kMostInflatedPods = 2'000'000;

void append_copies(PodList& pods, const PodList& originals, MilliGpus missing, Random& random) {
  std::unordered_set<std::string_view> original_names;
  for (const ListedPod& pod : originals) original_names.insert(pod.name);
  std::int64_t copies = 0;
  while (true) {
    const ListedPod& drawn = originals[random.between<std::size_t>(0, originals.size() - 1)];
    // The published protocol weighs only one of the pod's GPUs here, so the last copy may overshoot.
    if (drawn.shape().share() > missing) return;
    if (std::ssize(pods) >= kMostInflatedPods) {
      throw InputError(
          fmt::format("--inflate: it would take more than {}", plural(kMostInflatedPods, "pod")));
    }
    std::string name;
    do {
      name = fmt::format("{}-copy{}", drawn.name, ++copies);
    } while (original_names.contains(name));
    pods.push_back({std::move(name), drawn.request});
    missing -= drawn.shape().gpus;
  }
}

}  // namespace

std::vector<MixEntry> mix_of(const PodList& pods) {
  std::map<JobRequest, std::int64_t> counts;
  for (const ListedPod& pod : pods) ++counts[*pod.request];
  std::vector<MixEntry> kinds;
  kinds.reserve(counts.size());
  for (const auto& [request, count] : counts) kinds.push_back({request, count});
  return kinds;
}

PodList inflate(const PodList& pods, MilliGpus target, Random& random) {
  MilliGpus asked;
  for (const ListedPod& pod : pods) asked += pod.shape().gpus;
  if (asked == MilliGpus()) throw InputError("--inflate: no pod asks for a GPU");

  PodList inflated = pods;
  random.shuffle(inflated);
  if (asked < target) append_copies(inflated, pods, target - asked, random);
  // After the shuffle, the last pods are random ones.
  for (; asked > target; inflated.pop_back()) asked -= inflated.back().shape().gpus;
  return inflated;
}

}  // namespace quoin::inline workload
