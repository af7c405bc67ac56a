#include "kube/cache/cache.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"
#include "kube/cache/affinity.hpp"
#include "kube/cache/budgets.hpp"
#include "kube/cache/membership.hpp"
#include "kube/cache/node_sets.hpp"
#include "kube/cache/pods.hpp"
#include "kube/cache/volumes.hpp"

namespace quoin::kube::inline cache {

struct Cache::Parts {
  struct Tracked {
    KubePod pod;
    AdmittedNodes::Name node_set;  // While it awaits its binding.
    bool changed = false;
  };

  explicit Parts(Options given)
      : options(std::move(given)),
        managed(or_input_error(parse_label_selector(options.node_selector), "--node-selector")),
        reader(options.scheduler_name) {
    for (const NodeSpec& spec : options.cluster.nodes) additions.emplace(spec.name, &spec);
  }

  void note_budgets() {
    changes.budgets = true;
    announce();
  }

  void announce() {
    if (!std::exchange(announced, true) && options.on_change) options.on_change();
  }

  void touch_node(const std::optional<std::string>& name) {
    if (!name) return;
    changes.nodes.insert(*name);
    announce();
  }

  void touch_pod(Tracked& tracked) {
    if (!std::exchange(tracked.changed, true)) changes.pods.push_back(tracked.pod.uid);
  }

  void touch_dependents(const std::optional<std::string>& object) {
    if (!object || !dependents.contains(*object)) return;
    changed_objects.insert(*object);
    announce();
  }

  void touch_namespace(const std::optional<std::string>& name) {
    if (!name || !affinity.selects_namespaces()) return;
    changed_namespaces.insert(*name);
    announce();
  }

  void put_node(KubeJson object) {
    const std::string name = object["metadata"]["name"].text();
    if (name.empty()) return;
    const auto added = additions.find(name);
    SeenNode seen = read_node(object, managed, added == additions.end() ? nullptr : added->second);
    if (nodes.put(object["metadata"]["uid"].text(), name, std::move(seen))) touch_node(name);
  }

  void depend(Tracked& tracked, const std::string& object, int change) {
    std::unordered_set<Tracked*>& users = dependents[object];
    if (change > 0) {
      users.insert(&tracked);
    } else if (users.erase(&tracked); users.empty()) {
      dependents.erase(object);
    }
  }

  // Enters a pod in every index (1), or takes it out (-1).
  void index(Tracked& tracked, int change) {
    const KubePod& pod = tracked.pod;
    affinity.count(pod, change);
    const GangMembership member = gang_membership(pod);
    if (pod.phase == PodPhase::succeeded) touch_dependents(gangs.count_success(member, change));
    if (pod.is_over()) return;
    if (!member.owner.empty()) depend(tracked, member.owner, change);
    for (const std::string& name : pod.details->claims) {
      depend(tracked, name, change);
      if (const VolumeClaim* claim = claims.find(name); claim != nullptr && claim->for_one_pod)
        touch_dependents(name);
    }
  }

  void put_pod(KubeJson object) {
    KubePod pod = reader.read(object);
    if (pod.uid.empty()) return;
    const auto [place, is_new] = pods.try_emplace(pod.uid);
    Tracked& tracked = place->second;
    if (!is_new && same_but_for_version(tracked.pod, pod)) {
      tracked.pod.resource_version = std::move(pod.resource_version);
      return;
    }
    if (!is_new) release(tracked);
    tracked.pod = std::move(pod);
    named.insert_or_assign(tracked.pod.full_name(), &tracked.pod);
    index(tracked, 1);
    touch_pod(tracked);
    announce();
  }

  void release(Tracked& tracked) {
    index(tracked, -1);
    const auto name = named.find(tracked.pod.full_name());
    if (name != named.end() && name->second == &tracked.pod) named.erase(name);
  }

  void erase_pod(const std::string& uid) {
    const auto place = pods.find(uid);
    if (place == pods.end()) return;
    release(place->second);
    touch_pod(place->second);
    pods.erase(place);
    announce();
  }

  void put_volume(KubeJson object) {
    const ClaimedVolume volume = read_claimed_volume(object);
    const KubeJson metadata = object["metadata"];
    if (volumes.put(metadata["uid"].text(), metadata["name"].text(), volume)) touch_dependents(volume.claim);
  }

  void erase_volume(const std::string& uid) {
    const std::optional<std::string> gone = volumes.erase(uid);
    claims.for_each("", [&](const std::string& name, const VolumeClaim& claim) {
      if (claim.volume == gone) touch_dependents(name);
    });
  }

  // A ReadWriteOncePod claim belongs to the pod that is bound with it, or else to the oldest pending one.
  [[nodiscard]] bool is_anothers(const std::string& claim, const KubePod& pod) const {
    const auto users = dependents.find(claim);
    return users != dependents.end() && std::ranges::any_of(users->second, [&](const Tracked* user) {
             const KubePod& other = user->pod;
             if (other.uid == pod.uid) return false;
             if (!other.node.empty()) return true;
             return other.ours && !other.gated &&
                    std::tie(other.created, other.uid) < std::tie(pod.created, pod.uid);
           });
  }

  [[nodiscard]] Result<std::vector<NodeChoice>> volume_choices(const KubePod& pod) const {
    std::vector<NodeChoice> choices;
    for (const std::string& name : pod.details->claims) {
      const VolumeClaim* claim = claims.find(name);
      if (claim == nullptr) return failure("its volume claim {} is missing", name);
      if (claim->deleting) return failure("its volume claim {} is being deleted", name);
      if (claim->volume.empty())
        return failure("its volume claim {} is not bound, and Quoin binds no volumes", name);
      if (claim->for_one_pod && is_anothers(name, pod)) {
        return failure("its volume claim {} is ReadWriteOncePod, and another pod has it", name);
      }
      const ClaimedVolume* volume = volumes.find(claim->volume);
      if (volume == nullptr) return failure("the volume of its claim {} is missing", name);
      if (const auto unknown = unknown_operator_in(volume->reachable_from)) {
        return failure("Quoin cannot evaluate the operator {} in volume {}", in_quotes(*unknown),
                       claim->volume);
      }
      choices.insert(choices.end(), volume->reachable_from.begin(), volume->reachable_from.end());
    }
    return choices;
  }

  [[nodiscard]] AdmittedNodes::Name node_set_for(const KubePod& pod) {
    if (!awaits_binding(pod)) return nullptr;
    const Result<std::vector<NodeChoice>> more = volume_choices(pod);
    if (!more || more->empty()) return admitted.name_for(pod.details->common->rule);
    NodeRule rule = pod.details->common->rule;
    rule.choices.insert(rule.choices.end(), more->begin(), more->end());
    return admitted.name_for(rule);
  }

  // Finds the pods whose plans other objects have changed.
  void spread_changes() {
    for (const std::string& object : std::exchange(changed_objects, {})) {
      const auto users = dependents.find(object);
      if (users == dependents.end()) continue;
      for (Tracked* user : users->second) touch_pod(*user);
    }
    const std::vector<const AffinityTerm*> terms = affinity.take_new();
    if (terms.empty() && changed_namespaces.empty()) return;
    for (auto& [uid, tracked] : pods) {
      const KubePod& pod = tracked.pod;
      if (pod.is_over()) continue;
      const auto matches = [&](const AffinityTerm* term) { return affinity.matches(*term, pod); };
      if (changed_namespaces.contains(pod.in_namespace) || std::ranges::any_of(terms, matches))
        touch_pod(tracked);
    }
    changed_namespaces.clear();
  }

  Options options;
  LabelSelector managed;
  KubePodReader reader;
  std::unordered_map<std::string, const NodeSpec*> additions;

  NamedStore<SeenNode> nodes;
  NamedStore<PackedLabels> namespaces;
  NamedStore<VolumeClaim> claims;
  NamedStore<ClaimedVolume> volumes;
  NamedStore<DisruptionBudget> budgets;
  AdmittedNodes admitted{nodes};
  AffinityTerms affinity{namespaces};
  GangDirectory gangs;

  std::unordered_map<std::string, Tracked> pods;
  std::unordered_map<std::string, const KubePod*> named;
  std::unordered_map<std::string, std::unordered_set<Tracked*>> dependents;  // Of each claim and gang owner.

  CacheChanges changes;
  std::set<std::string> changed_objects;
  std::set<std::string> changed_namespaces;
  bool announced = false;
};

Cache::Cache(Options options) : parts_(std::make_unique<Parts>(std::move(options))) {}
Cache::~Cache() = default;

std::vector<KubeWatch> Cache::watches() {
  using Uid = const std::string&;
  Parts& parts = *parts_;
  std::vector<KubeWatch> all;
  const auto watch = [&](std::string_view path, bool optional, auto put, auto erase) {
    const auto put_object = [put](const boost::json::object& object) { put(KubeJson(object)); };
    all.push_back({.path = std::string(path), .optional = optional, .put = put_object, .erase = erase});
  };
  const auto uid_of = [](KubeJson object) { return object["metadata"]["uid"].text(); };

  watch(
      "/api/v1/nodes", false, [&parts](KubeJson node) { parts.put_node(node); },
      [&parts](Uid uid) { parts.touch_node(parts.nodes.erase(uid)); });
  watch(
      "/api/v1/pods", false, [&parts](KubeJson pod) { parts.put_pod(pod); },
      [&parts](Uid uid) { parts.erase_pod(uid); });
  watch(
      "/api/v1/namespaces", true,
      [&parts, uid_of](KubeJson object) {
        const std::string name = object["metadata"]["name"].text();
        if (parts.namespaces.put(uid_of(object), name, PackedLabels(object["metadata"]["labels"])))
          parts.touch_namespace(name);
      },
      [&parts](Uid uid) { parts.touch_namespace(parts.namespaces.erase(uid)); });
  watch(
      "/api/v1/persistentvolumeclaims", false,
      [&parts, uid_of](KubeJson claim) {
        const std::string name = namespaced_name(claim);
        if (parts.claims.put(uid_of(claim), name, read_volume_claim(claim))) parts.touch_dependents(name);
      },
      [&parts](Uid uid) { parts.touch_dependents(parts.claims.erase(uid)); });
  watch(
      "/api/v1/persistentvolumes", false, [&parts](KubeJson volume) { parts.put_volume(volume); },
      [&parts](Uid uid) { parts.erase_volume(uid); });
  watch(
      "/apis/policy/v1/poddisruptionbudgets", false,
      [&parts, uid_of](KubeJson budget) {
        if (parts.budgets.put(uid_of(budget), namespaced_name(budget), read_disruption_budget(budget)))
          parts.note_budgets();
      },
      [&parts](Uid uid) {
        if (parts.budgets.erase(uid)) parts.note_budgets();
      });
  for (const GangOwnerKind& kind : gang_owner_kinds()) {
    watch(
        kind.path, true,
        [&parts, &kind](KubeJson owner) { parts.touch_dependents(parts.gangs.put(kind, owner)); },
        [&parts](Uid uid) { parts.touch_dependents(parts.gangs.erase(uid)); });
  }
  return all;
}

CacheChanges Cache::take_changes() {
  Parts& parts = *parts_;
  parts.spread_changes();
  for (const std::string& uid : parts.changes.pods) {
    const auto place = parts.pods.find(uid);
    if (place == parts.pods.end()) continue;
    place->second.changed = false;
    place->second.node_set = parts.node_set_for(place->second.pod);
  }
  parts.admitted.report(parts.changes);
  parts.announced = false;
  return std::exchange(parts.changes, {});
}

const KubeNode* Cache::node(const std::string& name) const {
  const SeenNode* seen = parts_->nodes.find(name);
  return seen == nullptr ? nullptr : &seen->node;
}

const KubePod* Cache::pod(const std::string& uid) const {
  const auto place = parts_->pods.find(uid);
  return place == parts_->pods.end() ? nullptr : &place->second.pod;
}

const KubePod* Cache::pod_named(const std::string& in_namespace, const std::string& name) const {
  const auto place = parts_->named.find(in_namespace + "/" + name);
  return place == parts_->named.end() ? nullptr : place->second;
}

void Cache::for_each_node(const std::function<void(const KubeNode&)>& visit) const {
  parts_->nodes.for_each("", [&](const std::string&, const SeenNode& seen) { visit(seen.node); });
}

PodPlan Cache::plan_of(const KubePod& pod) const {
  const Parts& parts = *parts_;
  const GangMembership member = gang_membership(pod);
  PodPlan plan = stated_plan(pod, member.title, parts.options.cluster.rules);
  parts.gangs.complete(plan, member);
  plan.shape.affinity = parts.affinity.affinity_of(pod);
  if (awaits_binding(pod)) {
    // Until take_changes() has returned a pod, it gets an undefined node set, and so fits nowhere.
    const auto place = parts.pods.find(pod.uid);
    const bool settled = place != parts.pods.end() && place->second.node_set;
    plan.shape.affinity.node_set = settled ? *place->second.node_set : "no nodes";
    if (const auto choices = parts.volume_choices(pod); !choices) plan.obstacle = choices.error();
  }
  if (!member.mistake.empty()) plan.mistake = member.mistake;
  if (!plan.mistake.empty()) plan.obstacle = plan.mistake;
  if (!pod.node.empty()) plan.obstacle.clear();
  return plan;
}

std::vector<std::string> Cache::cordoned_nodes_for(const std::string& uid) const {
  std::vector<std::string> names;
  const KubePod* waiting = pod(uid);
  if (waiting == nullptr) return names;
  const NodeRule& rule = waiting->details->common->rule;
  parts_->nodes.for_each("", [&](const std::string&, const SeenNode& seen) {
    if (seen.node.cordoned && !rule.admits(seen) && rule.admits(seen, NodeRule::Cordons::ignored))
      names.push_back(seen.node.name);
  });
  return names;
}

std::string Cache::gang_of(const KubePod& pod) const {
  return parts_->gangs.gang_of(gang_membership(pod)).value_or(pod.uid);
}

std::optional<std::string> Cache::budget_against(std::span<const KubePod* const> pods) const {
  return first_broken_budget(parts_->budgets, pods);
}

}  // namespace quoin::kube::inline cache
