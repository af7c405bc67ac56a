#include "core/usage/learned_needs.hpp"

#include <algorithm>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline usage {
namespace {

constexpr std::size_t kSizingsKept = 4096;

Fingerprint use_key(const JobRequest& request, std::string_view resource) {
  return Fingerprint().with(request.user).with(request.name).with(request.gpus().count()).with(resource);
}

// A few percent more is noise, and not worth a claim of another size.
bool clearly_exceeds(Amount used, Amount reserved) { return used > reserved + reserved / 20; }

const PodShape& asked_by(const JobEntry& entry, int rank) {
  return entry.request().groups[entry.job.attempt->pods[rank].group].shape;
}

double in_units(Amount amount) { return static_cast<double>(amount.count()) / 1000; }
double in_gibibytes(Bytes bytes) {
  return static_cast<double>(bytes.count()) / static_cast<double>(gibibytes(1).count());
}

}  // namespace

NamedAmounts LearnedNeeds::expected_of(const JobRequest& request) const {
  NamedAmounts learned;
  if (!context_.settings().coschedule || request.name.empty()) return learned;
  for (const std::string& name : inventory_.stated_resources()) {
    const Amount* used = uses_.find(use_key(request, name));
    if (used != nullptr && clearly_exceeds(*used, amount_of(request.groups.front().shape.needs, name)))
      learned[name] = *used;
  }
  return learned;
}

JobRequest with_needs(JobRequest request, const NamedAmounts& learned, const Inventory& inventory) {
  for (const auto& [name, used] : learned) {
    const std::optional<ResourceId> resource = inventory.find_resource(name);
    Amount most;
    for (const Inventory::Node& node : inventory.nodes()) {
      if (resource && node.present) most = std::max(most, inventory.capacity(node, *resource).value_or(used));
      if (most >= used) break;
    }
    for (PodGroup& group : request.groups) {
      if (group.shape.devices() == 0 && request.groups.size() > 1) continue;
      group.shape.needs[name] = std::max(amount_of(group.shape.needs, name), std::min(used, most));
    }
  }
  return request;
}

NamedAmounts LearnedNeeds::raised_by(const Reading& reading, const JobEntry& entry, int rank) {
  NamedAmounts learned = entry.job.learned_needs;
  for (const auto& [name, used] : reading.uses) {
    const Amount reserved = std::max(amount_of(asked_by(entry, rank).needs, name), amount_of(learned, name));
    if (!clearly_exceeds(used, reserved) || !inventory_.stated_resources().contains(name)) continue;
    learned[name] = used;
    if (!entry.request().name.empty()) uses_.touch(use_key(entry.request(), name)) = used;
  }
  return learned;
}

void LearnedNeeds::note_peak(const Reading& peak, const JobEntry& entry, int rank) {
  const JobRequest& request = entry.request();
  if (peak.level == MilliGpus()) return;  // It never got to work, so it says nothing of its needs.
  for (const auto& [name, amount] : entry.job.learned_needs) {
    // It eases down, since one light run is weaker evidence than one heavy one.
    if (!request.name.empty())
      uses_.touch(use_key(request, name)) = std::max(amount_of(peak.uses, name), amount - amount / 4);
  }
  if (request.name.empty() && request.user.empty()) return;

  const PodShape& asked = asked_by(entry, rank);
  const double hours = in_seconds(context_.now - entry.job.attempt->began) / 3600;
  const auto note = [&](const std::string& resource, double wanted, double used) {
    const auto key = std::tie(resource, request.user, request.name);
    auto entry_for = sizings_.find(key);
    if (entry_for == sizings_.end()) {
      if (sizings_.size() >= kSizingsKept || wanted <= 0) return;
      entry_for = sizings_.emplace(key, Sizing()).first;
    }
    Sizing& sizing = entry_for->second;
    sizing = {wanted, std::max(sizing.peak, used), sizing.asked_hours + wanted * hours,
              sizing.pod_hours + hours};
  };
  if (asked.devices() == 1) note("gpus", in_gpus(asked.gpus), in_gpus(peak.level));
  if (asked.gpu_memory && peak.gpu_memory)
    note("gpu_memory", in_gibibytes(*asked.gpu_memory), in_gibibytes(*peak.gpu_memory));
  for (const auto& [name, used] : peak.uses)
    note(name, in_units(amount_of(asked.needs, name)), in_units(used));
}

std::vector<Oversized> LearnedNeeds::oversized() const {
  std::vector<Oversized> list;
  for (const auto& [key, sizing] : sizings_) {
    const auto& [resource, user, name] = key;
    const double freed = sizing.asked_hours - sizing.peak * sizing.pod_hours;
    if (sizing.peak > cost::kOversizedBelow * sizing.asked || freed <= 0) continue;
    list.push_back({user, name, resource, sizing.asked, sizing.peak, freed, freed / sizing.asked_hours});
  }
  std::ranges::sort(list, [](const Oversized& one, const Oversized& other) {
    return std::tie(one.resource, other.unit_hours, one.user, one.name) <
           std::tie(other.resource, one.unit_hours, other.user, other.name);
  });
  return list;
}

}  // namespace quoin::core::inline usage
