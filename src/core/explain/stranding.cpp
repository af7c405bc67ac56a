#include "core/explain/stranding.hpp"

#include <algorithm>
#include <map>

#include "core/explain/fragmentation.hpp"
#include "core/placement/by_free_gpus.hpp"

namespace quoin::core::inline explain {
namespace {

// Bounds the cost under a deep queue. The smallest demands are the likeliest to fit, so they are the ones
// kept.
constexpr std::size_t kMostContenders = 32;

// Unset: nothing does.
using Obstacle = std::optional<StrandCause>;

struct FreeGpus {
  NodeId node;
  MilliGpus free;
};

// A waiting demand for which there is free capacity enough, if only it were in the right places.
struct Contender {
  const Demand* demand = nullptr;
  bool fits = false;  // Then it waits for its turn or its quota.
};

// By thousandths or by memory, whichever leaves less.
MilliGpus sliver_of(const NodeSpec& node, const Ledger::Device& device) {
  const MilliGpus unheld = kOneGpu - device.held;
  if (node.gpu_memory.value_or(Bytes()) == Bytes()) return unheld;
  const Bytes memory_left = std::max(*node.gpu_memory - device.memory_held, Bytes());
  return std::min(unheld, MilliGpus(memory_left * kOneGpu.count() / *node.gpu_memory));
}

std::vector<FreeGpus> find_free_gpus(const Ledger& ledger) {
  std::vector<FreeGpus> all_free;
  for (int position = 0; position < ledger.topology().size(); ++position) {
    const NodeId node = ledger.topology().node_at(position);
    const Ledger::Book& book = ledger.book(node);
    MilliGpus free = whole_gpus(book.free_gpus());
    for (const int device : book.shared)
      free += sliver_of(ledger.inventory().node(node).spec, book.devices[device]);
    if (book.open && free > MilliGpus()) all_free.push_back({node, free});
  }
  return all_free;
}

std::vector<const Demand*> smallest_waiting_demands(const WaitingJobs& waiting) {
  std::vector<const Demand*> demands;
  for (const auto& [size, jobs] : waiting.by_size()) {
    const auto& lanes = jobs.lanes;
    if (size.need == Need::extra_pods || size.gpus == MilliGpus()) continue;
    auto lane = lanes.begin();
    for (std::size_t taken = 0; taken < kMostContenders && lane != lanes.end(); ++taken) {
      const LaneKey& key = lane->first;
      if (!key.demand->never) demands.push_back(key.demand);
      lane = lanes.lower_bound({key.memory, key.demand_number + 1});
    }
  }
  const auto order = [](const Demand* demand) {
    return std::tuple(demand->gpus, demand->largest_shape().memory, demand->number);
  };
  std::ranges::sort(demands, {}, order);
  demands.erase(std::ranges::unique(demands, {}, order).begin(), demands.end());
  demands.resize(std::min(demands.size(), kMostContenders));
  return demands;
}

bool could_ever_use(const Demand& demand, const Inventory::Node& node) {
  const Shape& shape = demand.largest_shape();
  return demand.allows(node.position) && std::ranges::count(demand.pools, node.pool) > 0 &&
         (!node.spec.gpu_memory || shape.device_memory_on(node.spec) <= *node.spec.gpu_memory);
}

std::vector<Contender> find_contenders(Transaction& transaction, const WaitingJobs& waiting,
                                       const std::vector<FreeGpus>& all_free) {
  Placer placer(std::make_unique<FewestFree>(), false);
  std::vector<Contender> contenders;
  for (const Demand* demand : smallest_waiting_demands(waiting)) {
    MilliGpus free;
    for (const FreeGpus& on_node : all_free) {
      if (could_ever_use(*demand, transaction.ledger().inventory().node(on_node.node))) free += on_node.free;
    }
    if (free < demand->gpus) continue;
    const Transaction::Savepoint before = transaction.savepoint();
    contenders.push_back({demand, placer.place(transaction, *demand, {}).has_value()});
    transaction.roll_back_to(before);
  }
  return contenders;
}

// For a pod that finds the GPUs that it wants on this node.
Obstacle obstacle_beside_gpus(const Ledger& ledger, NodeId id, const Contender& contender) {
  const Inventory::Node& node = ledger.inventory().node(id);
  const Ledger::Book& book = ledger.book(id);
  const Shape& shape = contender.demand->largest_shape();
  const auto lacks = [](const auto& capacity, auto held, auto asked) {
    return capacity && asked.count() > 0 && held + asked > *capacity;
  };
  if (lacks(node.spec.cpus, book.cpus_held, shape.cpus_on(node.spec))) return StrandCause::cpus;
  if (lacks(node.spec.memory, book.memory_held, shape.memory_on(node.spec))) return StrandCause::memory;
  for (const auto& [resource, amount] : shape.resources) {
    if (lacks(ledger.inventory().capacity(node, resource), book.held(resource), amount))
      return StrandCause::needs;
  }
  return contender.fits ? Obstacle() : StrandCause::topology;
}

ByStrandCause<MilliGpus> stranded_on(const Ledger& ledger, NodeId id,
                                     const std::vector<Contender>& contenders) {
  const Inventory::Node& node = ledger.inventory().node(id);
  const Ledger::Book& book = ledger.book(id);
  ByStrandCause<MilliGpus> stranded;
  const auto judge = [&](MilliGpus free, StrandCause if_too_little, const auto& is_enough_for) {
    Obstacle first;
    for (const Contender& contender : contenders) {
      if (!could_ever_use(*contender.demand, node)) continue;
      const Obstacle obstacle = is_enough_for(contender.demand->largest_shape())
                                    ? obstacle_beside_gpus(ledger, id, contender)
                                    : if_too_little;
      if (!obstacle) return;
      first = std::min(first.value_or(*obstacle), *obstacle);
    }
    if (first) stranded.at(static_cast<std::size_t>(*first)) += free;
  };
  judge(whole_gpus(book.free_gpus()), StrandCause::topology,
        [&](const Shape& shape) { return shape.devices <= book.free_gpus(); });
  for (const int device : book.shared) {
    judge(sliver_of(node.spec, book.devices[device]), StrandCause::slivers, [&](const Shape& shape) {
      return shape.is_share() && ledger.room_on_device(id, device, shape) > 0;
    });
  }
  return stranded;
}

}  // namespace

Stranding find_stranding(const View& view) {
  Transaction transaction = view.transaction();
  for (const JobId nominee : view.jobs.nominees()) ignore_nomination(transaction, view.jobs.at(nominee));
  const Ledger& ledger = transaction.ledger();
  Stranding stranding{.nodes = std::vector<NodeStranding>(view.inventory().nodes().size()),
                      .jobs_wait = view.jobs.waiting().count() > 0};
  for (const NodeId node : fragmented_nodes(ledger)) stranding.nodes[node.value()].fragmented = true;
  if (!stranding.jobs_wait) return stranding;

  const std::vector<FreeGpus> all_free = find_free_gpus(ledger);
  const std::vector<Contender> contenders = find_contenders(transaction, view.jobs.waiting(), all_free);
  for (const FreeGpus& on_node : all_free)
    stranding.nodes[on_node.node.value()].gpus = stranded_on(ledger, on_node.node, contenders);
  return stranding;
}

}  // namespace quoin::core::inline explain
