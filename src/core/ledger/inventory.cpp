#include "core/ledger/inventory.hpp"

#include <algorithm>
#include <utility>

#include "model/power.hpp"

namespace quoin::core::inline ledger {
namespace {

Fingerprint fingerprint_of_hardware(const NodeSpec& spec) {
  const GpuWatts watts = gpu_watts(spec);
  Fingerprint print = Fingerprint().with(spec.gpu_model).with(spec.gpus).with(watts.full - watts.idle);
  for (const auto& bytes : {spec.gpu_memory, spec.memory})
    print = print.with(bytes.value_or(Bytes(-1)).count());
  for (const auto& [name, amount] : spec.resources) print = print.with(name).with(amount.count());
  return print.with(spec.cpus.value_or(MilliCpus(-1)).count());
}

}  // namespace

Inventory::Inventory(const Rules& rules) : levels_(rules.levels) {
  for (const SharedResource& shared : rules.shared_resources) {
    named_resource(shared.name);
    shared_.emplace_back(tier_named(levels_, shared.level).value_or(static_cast<Tier>(levels_.size()) + 1),
                         shared.capacity);
  }
  reindex();
}

Inventory::Node& Inventory::entry(NodeId id) {
  if (id.value() >= nodes_.size()) nodes_.resize(id.value() + 1);
  return nodes_[id.value()];
}

void Inventory::reindex() {
  std::vector<Topology::Member> members;
  std::map<std::string, int> most_gpus;
  gpus_ = MilliGpus();
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    const Node& node = nodes_[id];
    if (!node.present) continue;
    members.push_back({NodeId(id), &node.spec.labels});
    int& most = most_gpus[node.spec.gpu_model];
    most = std::max(most, node.spec.gpus);
    gpus_ += whole_gpus(node.spec.gpus);
  }
  stated_.clear();
  for (std::size_t shared = 0; shared < shared_.size(); ++shared) stated_.insert(resources_[shared].name);
  pools_.clear();
  for (const auto& [model, most] : most_gpus) pools_.push_back({model, most});

  topology_ = Topology(levels_, members);
  for (int position = 0; position < topology_.size(); ++position) {
    Node& node = nodes_[topology_.node_at(position).value()];
    node.position = position;
    node.pool =
        PoolId(std::ranges::lower_bound(pools_, node.spec.gpu_model, {}, &Pool::model) - pools_.begin());
    node.hardware = fingerprint_of_hardware(node.spec);
    node.resources.clear();
    for (const auto& [name, amount] : node.spec.resources) {
      node.resources.push_back({named_resource(name), amount});
      stated_.insert(name);
    }
  }
}

const std::string* Inventory::label_of(NodeId id, const std::string& label) const {
  const Labels& labels = node(id).spec.labels;
  const auto found = labels.find(label);
  return found == labels.end() ? nullptr : &found->second;
}

std::shared_ptr<const NamedNodes> Inventory::node_set(const std::string& name) {
  std::shared_ptr<NamedNodes>& set = node_sets_[name];
  if (!set) set = std::make_shared<NamedNodes>();
  return set;
}

bool Inventory::define_node_set(const std::string& name, const std::optional<std::vector<NodeId>>& nodes) {
  NamedNodes next{.defined = nodes.has_value()};
  if (nodes && !nodes->empty()) {
    next.members.resize(std::ranges::max(*nodes).value() + 1);
    for (const NodeId id : *nodes) next.members[id.value()] = true;
  }
  std::shared_ptr<NamedNodes>& set = node_sets_[name];
  if (!set) set = std::make_shared<NamedNodes>();
  const bool changed = set->members != next.members;
  *set = std::move(next);
  if (set.use_count() > 1) return changed;
  if (!nodes) node_sets_.erase(name);
  return false;
}

void Inventory::forget_unused_node_sets() {
  std::erase_if(node_sets_,
                [](const auto& set) { return !set.second->defined && set.second.use_count() == 1; });
}

ResourceId Inventory::named_resource(std::string_view name) { return intern({std::string(name), false}); }

ResourceId Inventory::exclusive_resource(std::string_view name) { return intern({std::string(name), true}); }

ResourceId Inventory::intern(Resource resource) {
  const auto [entry, fresh] = resource_ids_.try_emplace(resource, resources_.size());
  if (fresh) resources_.push_back(std::move(resource));
  return entry->second;
}

std::optional<ResourceId> Inventory::find_resource(std::string_view name) const {
  const auto known = resource_ids_.find({std::string(name), false});
  return known == resource_ids_.end() ? std::nullopt : std::optional(known->second);
}

std::optional<Amount> Inventory::capacity(const Node& node, ResourceId resource) const {
  if (resource.value() < shared_.size()) return shared_[resource.value()].second;
  if (resources_[resource.value()].exclusive) return whole_amount(1);
  const auto stated = std::ranges::find(node.resources, resource, &ResourceAmount::resource);
  return stated == node.resources.end() ? std::nullopt : std::optional(stated->amount);
}

}  // namespace quoin::core::inline ledger
