#include "core/preempt/blocks.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/jobs/booking.hpp"

namespace quoin {
namespace {

// In GPU-seconds: more than a job that saves loses by an eviction, and less than most that do not.
constexpr double kSpoilageOfAGpu = 400;
constexpr double kCannotSeat = std::numeric_limits<double>::infinity();

MilliGpus unheld_gpus(const Ledger::Book& book) {
  MilliGpus gpus = whole_gpus(book.free_gpus());
  for (const int device : book.shared) gpus += kOneGpu - book.devices[device].held;
  return gpus;
}

bool is_lent(const Ledger& ledger, const Seat& seat) {
  return !(seat.devices & ledger.book(seat.node).lent).empty();
}

std::optional<Block> block_of(const Demand& demand, std::span<const Spot> domain_sites, PoolId pool,
                              int domain) {
  Block block{.pool = pool, .domain = domain};
  MilliGpus gpus;
  const bool has_pods_without_gpus =
      std::ranges::any_of(demand.groups, [](const auto& group) { return group.shape.devices == 0; });
  for (const Spot& site : domain_sites) gpus += site.pool == pool ? site.gpus : MilliGpus();
  if (gpus < demand.gpus) return std::nullopt;
  block.sites.reserve(domain_sites.size());
  for (const Spot& site : domain_sites) {
    if (site.pool == pool || has_pods_without_gpus) block.sites.push_back(&site);
  }
  if (block.sites.empty()) return std::nullopt;

  std::ranges::sort(block.sites, {},
                    [](const Spot* site) { return std::pair(site->loss_for_one_pod, site->position); });
  if (block.sites.front()->loss_for_one_pod == kCannotSeat) return std::nullopt;
  const std::int64_t pod_gpus = std::max<std::int64_t>(demand.largest_shape().gpus().count(), 1);
  std::int64_t pods = demand.groups[demand.largest_first.front()].minimum;
  for (const Spot* site : block.sites) {
    const std::int64_t taken = pod_gpus == 1 ? pods : std::min(pods, site->gpus.count() / pod_gpus);
    if (taken > 0) block.estimated_loss += site->loss_for_one_pod * static_cast<double>(taken);
    pods -= taken;
  }
  return pods == 0 ? std::optional(std::move(block)) : std::nullopt;
}

}  // namespace

std::vector<Spot> survey_sites(const Ledger& ledger, const Demand& demand, std::span<const Victim> victims) {
  const Topology& topology = ledger.topology();
  const MilliGpus pod_gpus = demand.largest_shape().gpus();
  std::vector<Spot> sites(topology.size());
  for (int position = 0; position < topology.size(); ++position) {
    const NodeId node = topology.node_at(position);
    sites[position] = {.position = position,
                       .pool = ledger.inventory().node(node).pool,
                       .gpus = unheld_gpus(ledger.book(node))};
  }
  for (const Victim& victim : victims) {
    for_each_claim(*victim.entry, [&](ClaimId id) {
      const Claim& claim = ledger.claim(id);
      const Inventory::Node& node = ledger.inventory().node(claim.seat.node);
      if (!node.present) return;
      Spot& site = sites[node.position];
      if (claim.role == Role::guest && is_lent(ledger, claim.seat)) return site.lodgers.push_back(&victim);
      if (site.victims.empty() || site.victims.back() != &victim) {
        site.victims.push_back(&victim);
        if (site.gpus < pod_gpus) {
          site.victims_for_one_pod = site.victims.size();
          site.loss_for_one_pod += victim.loss;
        }
      }
      site.gpus += claim.shape->gpus();
    });
  }
  std::erase_if(sites, [&](const Spot& site) {
    return !demand.allows(site.position) || !ledger.book(topology.node_at(site.position)).open;
  });
  for (Spot& site : sites) {
    if (site.gpus < pod_gpus) site.loss_for_one_pod = kCannotSeat;
  }
  return sites;
}

Spoilage::Spoilage(const Topology& topology, std::span<const Spot> sites)
    : topology_(topology), clearable_before_(topology.size() + 1) {
  for (const Spot& site : sites) clearable_before_[site.position + 1] = site.gpus;
  std::partial_sum(clearable_before_.begin(), clearable_before_.end(), clearable_before_.begin());
}

double Spoilage::of(Tier tier, int domain) const {
  const int position = topology_.domains(tier)[domain].nodes.begin;
  double gpus_a_node = 0;
  for (; tier < topology_.cluster_tier(); ++tier) {
    const auto [begin, end] = topology_.domain_around(tier, position).nodes;
    gpus_a_node += in_gpus(clearable_before_[end] - clearable_before_[begin]) / (end - begin);
  }
  return kSpoilageOfAGpu * gpus_a_node;
}

std::vector<Block> blocks_of_tier(const Ledger& ledger, const Demand& demand, std::span<const Spot> sites,
                                  Tier tier, const Spoilage& spoilage) {
  std::vector<Block> blocks;
  while (!sites.empty()) {
    const int domain = ledger.topology().domain_of(tier, sites.front().position);
    const int end = ledger.topology().domains(tier)[domain].nodes.end;
    const auto count =
        std::ranges::find_if(sites, [&](const Spot& site) { return site.position >= end; }) - sites.begin();
    for (const PoolId pool : demand.pools) {
      std::optional<Block> block = block_of(demand, sites.first(count), pool, domain);
      if (!block) continue;
      block->spoilage = spoilage.of(tier, domain);
      blocks.push_back(std::move(*block));
    }
    sites = sites.subspan(count);
  }
  std::ranges::sort(blocks, {}, [](const Block& block) {
    return std::tuple(block.estimated_loss + block.spoilage, block.domain, block.pool);
  });
  return blocks;
}

std::vector<const Victim*> victims_in_order(const Block& block) {
  std::vector<const Victim*> first;
  std::vector<const Victim*> rest;
  for (const Spot* site : block.sites) {
    const auto split = site->victims.begin() + static_cast<std::ptrdiff_t>(site->victims_for_one_pod);
    first.insert(first.end(), site->victims.begin(), split);
    rest.insert(rest.end(), split, site->victims.end());
    rest.insert(rest.end(), site->lodgers.begin(), site->lodgers.end());
  }
  std::ranges::sort(rest);  // They point into one array, which is in order of cost.
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

}  // namespace quoin
