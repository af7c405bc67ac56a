#include "kube/cache/gang_owners.hpp"

#include <algorithm>
#include <array>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "model/request.hpp"

namespace quoin::kube::inline cache {
namespace {

std::int64_t declared_count(KubeJson value, std::int64_t unset) {
  return std::clamp<std::int64_t>(value.integer().value_or(unset), 0, INT32_MAX);
}

std::int64_t pods_in_copies(std::int64_t copies, std::int64_t each) {
  return std::min<std::int64_t>(copies * each, kMaxPodsPerJob);
}

GangOwner owner_of_size(std::int64_t size) { return {.whole = DeclaredSize{size, size}}; }

std::int64_t job_pods_at_once(KubeJson spec) {
  const std::int64_t parallelism = declared_count(spec["parallelism"], 1);
  return std::min(parallelism, declared_count(spec["completions"], parallelism));
}

// "1,3-5" has four.
std::int64_t count_job_indexes(std::string_view text) {
  std::int64_t count = 0;
  for (const std::string_view range : split_list(text, ",")) {
    const std::vector<std::string_view> ends = split_list(range, "-");
    if (ends.empty()) continue;
    count += parse_integer(ends.back(), 0, INT32_MAX).value_or(0) -
             parse_integer(ends.front(), 0, INT32_MAX).value_or(0) + 1;
  }
  return count;
}

GangOwner read_job_owner(KubeJson job) {
  const KubeJson status = job["status"];
  DeclaredSize size{
      .at_once = job_pods_at_once(job["spec"]),
      .done = declared_count(status["succeeded"], 0) + count_job_indexes(status["failedIndexes"].view())};
  // Without `completions`, a Job creates no more pods after the first success.
  size.in_all = declared_count(job["spec"]["completions"], size.done > 0 ? 1 : size.at_once);
  const auto opts_in = [](KubeJson metadata) {
    return std::ranges::any_of(std::array{"labels", "annotations"}, [&](const char* map) {
      const std::string_view value = metadata[map]["quoin/gang"].view();
      return !value.empty() && parse_switch(value).value_or(true);
    });
  };
  // A Job that is not a gang does not affect its pods' plans, so its progress is not kept.
  if (!opts_in(job["metadata"]) && !opts_in(job["spec"]["template"]["metadata"])) size.done = 0;
  return {.whole = size, .opted_in = opts_in(job["metadata"])};
}

// Such a job's other pods are created only once its first is bound.
bool has_exclusive_topology(KubeJson object) {
  return !object["metadata"]["annotations"]["alpha.jobset.sigs.k8s.io/exclusive-topology"].view().empty();
}

GangOwner read_job_set_owner(KubeJson set) {
  GangOwner owner;
  DeclaredSize sum{0, 0, 0};
  bool staged = set["spec"]["startupPolicy"]["startupPolicyOrder"].view() == "InOrder";
  for (const KubeJson job : set["spec"]["replicatedJobs"].items()) {
    staged = staged || !job["dependsOn"].items().empty();
    std::int64_t each = job_pods_at_once(job["template"]["spec"]);
    if (has_exclusive_topology(set) || has_exclusive_topology(job["template"]))
      each = std::min<std::int64_t>(each, 1);
    DeclaredSize& size = owner.stages[job["name"].text()];
    size.at_once = size.in_all = pods_in_copies(declared_count(job["replicas"], 1), each);
    for (const KubeJson status : set["status"]["replicatedJobsStatus"].items()) {
      if (status["name"].view() == job["name"].view())
        size.done = pods_in_copies(declared_count(status["succeeded"], 0), each);
    }
    sum = {sum.at_once + size.at_once, sum.in_all + size.in_all, sum.done + size.done};
  }
  return staged ? owner : GangOwner{.whole = sum};
}

GangOwner read_pytorch_owner(KubeJson job) {
  const KubeJson spec = job["spec"];
  std::int64_t replicas = 0;
  spec["pytorchReplicaSpecs"].for_each_member(
      [&](std::string_view, KubeJson role) { replicas += declared_count(role["replicas"], 1); });
  const std::int64_t elastic = declared_count(spec["elasticPolicy"]["minReplicas"], replicas);
  return owner_of_size(
      std::min(replicas, declared_count(spec["runPolicy"]["schedulingPolicy"]["minAvailable"], elastic)));
}

GangOwner read_ray_owner(KubeJson cluster) {
  const bool autoscales = cluster["spec"]["enableInTreeAutoscaling"].is_true();
  std::int64_t pods = 1;
  for (const KubeJson group : cluster["spec"]["workerGroupSpecs"].items()) {
    if (group["suspend"].is_true()) continue;
    std::int64_t replicas = declared_count(group["minReplicas"], 0);
    if (replicas == 0 && !autoscales) replicas = declared_count(group["replicas"], 0);
    replicas = std::min(replicas, declared_count(group["maxReplicas"], replicas));
    pods += pods_in_copies(replicas, declared_count(group["numOfHosts"], 1));
  }
  return owner_of_size(pods);
}

GangOwner read_pod_group_owner(KubeJson group) {
  return owner_of_size(declared_count(group["spec"]["minMember"], 1));
}

constexpr std::array kGangOwnerKinds = {
    GangOwnerKind{"Job", "/apis/batch/v1/jobs", read_job_owner},
    GangOwnerKind{"JobSet", "/apis/jobset.x-k8s.io/v1alpha2/jobsets", read_job_set_owner},
    GangOwnerKind{"PyTorchJob", "/apis/kubeflow.org/v1/pytorchjobs", read_pytorch_owner},
    GangOwnerKind{"RayCluster", "/apis/ray.io/v1/rayclusters", read_ray_owner},
    GangOwnerKind{"PodGroup", "/apis/scheduling.x-k8s.io/v1alpha1/podgroups", read_pod_group_owner},
};

}  // namespace

std::span<const GangOwnerKind> gang_owner_kinds() { return kGangOwnerKinds; }

}  // namespace quoin::kube::inline cache
