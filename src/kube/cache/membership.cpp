#include "kube/cache/membership.hpp"

#include <algorithm>

#include "base/parse.hpp"

namespace quoin::kube::inline cache {
namespace {

GangMembership gang_sized_by_key(const KubePod& pod, std::string_view title, std::string_view size_key) {
  const std::optional<std::string_view> stated = pod.details->says(size_key);
  if (!stated) return {.mistake = fmt::format("{}: a gang's pods must give its size", size_key)};
  const Result<std::int64_t> size = parse_integer(*stated, 1, kMaxPodsPerJob);
  if (!size) return {.mistake = fmt::format("{}: {}", size_key, size.error())};
  return {.gang = fmt::format("{}/{}", pod.in_namespace, title),
          .title = std::string(title),
          .size = static_cast<int>(*size)};
}

// `run` tells apart the owners that have had one name.
GangMembership gang_sized_by_owner(const KubePod& pod, std::string_view kind, std::string_view name,
                                   std::string_view run) {
  const std::string owner = fmt::format("{} {}/{}", kind, pod.in_namespace, name);
  return {.gang = run.empty() ? owner : fmt::format("{} {}", owner, run),
          .title = std::string(name),
          .owner = owner};
}

GangMembership gang_of_controller(const KubePod& pod) {
  const auto label = [&](std::string_view key) { return pod.details->labels.find(key).value_or(""); };
  if (const std::string_view set = label("jobset.sigs.k8s.io/jobset-name"); !set.empty()) {
    const std::string run = fmt::format("{}#{}", label("jobset.sigs.k8s.io/jobset-uid"),
                                        label("jobset.sigs.k8s.io/restart-attempt"));
    GangMembership member = gang_sized_by_owner(pod, "JobSet", set, run);
    member.stage = label("jobset.sigs.k8s.io/replicatedjob-name");
    return member;
  }
  const auto& [kind, name, uid] = pod.details->common->controller;
  if (kind != "Job" && kind != "PyTorchJob" && kind != "RayCluster") return {};
  GangMembership member = gang_sized_by_owner(pod, kind, name, uid);
  member.if_owner_opts_in = kind == "Job";
  return member;
}

GangMembership stated_gang(const KubePod& pod) {
  const auto says = [&](std::string_view key) { return pod.details->says(key).value_or(""); };
  const std::string_view named = says("quoin/gang");
  if (pod.details->says("quoin/gang-size")) {
    if (named.empty()) return {.mistake = "quoin/gang-size: it needs quoin/gang, to name the gang"};
    return gang_sized_by_key(pod, named, "quoin/gang-size");
  }
  if (!parse_switch(named).value_or(true)) return {};
  if (const std::string_view group = says("scheduling.x-k8s.io/pod-group"); !group.empty()) {
    return gang_sized_by_owner(pod, "PodGroup", group, "");
  }
  if (const std::string_view group = says("pod-group.scheduling.sigs.k8s.io/name"); !group.empty()) {
    return gang_sized_by_key(pod, group, "pod-group.scheduling.sigs.k8s.io/min-available");
  }
  if (const std::string_view group = says("kueue.x-k8s.io/pod-group-name"); !group.empty()) {
    return gang_sized_by_key(pod, group, kKueueGroupSizeKey);
  }
  GangMembership member = gang_of_controller(pod);
  if (named.empty()) return member;
  member.if_owner_opts_in = false;
  return member.gang.empty() ? gang_sized_by_key(pod, named, "quoin/gang-size") : member;
}

}  // namespace

GangMembership gang_membership(const KubePod& pod) {
  GangMembership member = stated_gang(pod);
  member.essential = pod.details->labels.find("ray.io/node-type") == "head" ||
                     pod.details->labels.find("training.kubeflow.org/replica-type") == "master";
  return member;
}

std::optional<std::string> GangDirectory::put(const GangOwnerKind& kind, KubeJson object) {
  sees_jobs_ = sees_jobs_ || kind.kind == "Job";
  const std::string name = fmt::format("{} {}", kind.kind, namespaced_name(object));
  return owners_.put(object["metadata"]["uid"].text(), name, kind.read(object)) ? std::optional(name)
                                                                                : std::nullopt;
}

std::optional<std::string> GangDirectory::count_success(const GangMembership& member, int change) {
  if (member.owner.empty()) return std::nullopt;
  const std::optional<int> before = minimum_of(member);
  std::map<std::string, int>& stages = successes_[member.gang];
  stages[member.stage] += change;
  if (stages[member.stage] == 0) stages.erase(member.stage);
  if (stages.empty()) successes_.erase(member.gang);
  return minimum_of(member) == before ? std::nullopt : std::optional(member.owner);
}

// Gangs subtracts the succeeded pods that still exist. Those that have been deleted are subtracted here.
std::optional<int> GangDirectory::minimum_of(const GangMembership& member) const {
  const GangOwner* owner = owners_.find(member.owner);
  if (owner == nullptr) return std::nullopt;
  const auto stage = owner->stages.find(member.stage);
  const DeclaredSize size =
      stage == owner->stages.end() ? owner->whole.value_or(DeclaredSize()) : stage->second;
  std::int64_t unseen = size.done;
  if (const auto seen = successes_.find(member.gang); seen != successes_.end()) {
    for (const auto& [name, count] : seen->second) unseen -= owner->whole || name == member.stage ? count : 0;
  }
  const std::int64_t minimum = std::min(size.at_once, size.in_all - std::max<std::int64_t>(unseen, 0));
  return static_cast<int>(std::clamp<std::int64_t>(minimum, 1, kMaxPodsPerJob));
}

std::optional<std::string> GangDirectory::gang_of(const GangMembership& member) const {
  const GangOwner* owner = owners_.find(member.owner);
  if (member.gang.empty() || (member.if_owner_opts_in && (owner == nullptr || !owner->opted_in)))
    return std::nullopt;
  return owner == nullptr || owner->whole ? member.gang : member.gang + " " + member.stage;
}

void GangDirectory::complete(PodPlan& plan, const GangMembership& member) const {
  if (member.gang.empty()) return;
  const GangOwner* owner = owners_.find(member.owner);
  // A pod may arrive before its owner, and waits for it. If no Job can be read at all, a plain Job's pods do
  // not.
  if (!member.owner.empty() && owner == nullptr && (sees_jobs_ || !member.if_owner_opts_in)) {
    plan.obstacle = fmt::format("its {} is missing, or Quoin may not read it", member.owner);
  }
  std::optional<std::string> gang = gang_of(member);
  if (!gang) return;
  plan.gang = *std::move(gang);
  plan.minimum = minimum_of(member).value_or(member.size);
  plan.essential = member.essential;
}

}  // namespace quoin::kube::inline cache
