#include "core/packing/scoring_chooser.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "core/placement/devices.hpp"

namespace quoin::core::inline packing {
namespace {

constexpr double kDoesNotFit = std::numeric_limits<double>::infinity();
constexpr int kMostNodesOfAGrade = 1024;
constexpr int kMostNodesAlikeInARow = 8;
constexpr std::size_t kMostNodesOfASmallCluster = 512;

// Where hardware differs, a better kind of node may come after the run. A small cluster can afford to look.
std::vector<bool> pools_that_trust_runs(const Inventory& inventory) {
  std::vector<bool> trusts(inventory.pools().size(), true);
  if (inventory.nodes().size() > kMostNodesOfASmallCluster) return trusts;
  std::vector<std::optional<std::uint64_t>> hardware(trusts.size());
  for (const Inventory::Node& node : inventory.nodes()) {
    if (!node.present) continue;
    const auto last = std::exchange(hardware[node.pool.value()], node.hardware.value());
    if (last && *last != node.hardware.value()) trusts[node.pool.value()] = false;
  }
  return trusts;
}

Fingerprint fingerprint_of(const Shape& shape, int pods) {
  Fingerprint print = Fingerprint().with(pods).with(shape.gpus().count());
  print = print.with(shape.device_memory.value_or(Bytes(-1)).count())
              .with(shape.cpus.value_or(MilliCpus(-1)).count());
  for (const auto& [resource, amount] : shape.resources)
    print = print.with(resource.value()).with(amount.count());
  return print.with(shape.memory.value_or(Bytes(-1)).count());
}

}  // namespace

ScoringChooser::ScoringChooser(const Inventory& inventory, Search search)
    : search_(search),
      trusts_runs_(pools_that_trust_runs(inventory)),
      cache_(std::bit_ceil(std::min<std::size_t>(128 * (inventory.nodes().size() + 1), 1 << 17))) {}

std::optional<Seat> ScoringChooser::choose(const Ledger& ledger, const Scope& scope, const Shape& shape,
                                           int pods) {
  const Fingerprint question = fingerprint_of(shape, pods).with(cluster_signature(ledger));
  std::pair best(kDoesNotFit, NodeId());
  for_each_pool(ledger, scope, shape, [&](PoolId pool) {
    const Buckets& nodes = ledger.index(pool).nodes();
    for (int grade = nodes.next_key(FreeIndex::least_grade(shape, pods)); grade != Bitset::kNone;
         grade = nodes.next_key(grade + 1)) {
      int fitting = 0;
      int alike = 0;
      std::uint64_t last_state = 0;
      visit_grade(ledger, scope, pool, grade, [&](NodeId node) {
        const std::uint64_t state = ledger.state_of(node);
        const double cost =
            cost_on(ledger, node, shape, pods, question.with(static_cast<std::int64_t>(state)));
        if (cost == kDoesNotFit || (!shape.is_local() && ledger.shared_room(node, shape, pods) < pods))
          return false;
        best = std::min(best, {cost, node});
        alike = std::exchange(last_state, state) == state ? alike + 1 : 1;
        return search_ == Search::bounded && (++fitting == kMostNodesOfAGrade ||
                                              (alike == kMostNodesAlikeInARow && trusts_runs_[pool.value()]));
      });
    }
  });
  const auto [cost, node] = best;
  if (cost == kDoesNotFit) return std::nullopt;
  return Seat{node, shape.is_share() ? DeviceSet{best_offer(ledger, node, shape, pods).device}
                                     : choose_devices(ledger, node, shape)};
}

double ScoringChooser::cost_on(const Ledger& ledger, NodeId node, const Shape& shape, int pods,
                               Fingerprint cache_key) {
  const std::uint64_t key = cache_key.value();
  CachedCost& cached = cache_[key & (cache_.size() - 1)];
  if (cached.key != key)
    cached = {key, ledger.room_on_node(node, shape, pods) < pods
                       ? kDoesNotFit
                       : best_offer(ledger, node, shape, pods).cost};
  return cached.cost;
}

ScoringChooser::Offer ScoringChooser::best_offer(const Ledger& ledger, NodeId node, const Shape& shape,
                                                 int pods) {
  before_.copy_from(ledger, node);
  begin_node(before_);
  const auto offer_on = [&](int device) {
    after_ = before_;
    after_.take(shape, pods, device);
    return Offer{cost(before_, after_), device};
  };
  if (!shape.is_share()) return offer_on(0);

  const Ledger::Book& book = ledger.book(node);
  Offer best{kDoesNotFit};
  for (const int device : book.shared | book.untouched.lowest(1)) {
    if (ledger.room_on_device(node, device, shape) == 0) continue;
    const Offer offer = offer_on(device);
    const bool fuller =
        prefers_fullest_device() && book.devices[device].held > book.devices[best.device].held;
    if (offer.cost < best.cost || (offer.cost == best.cost && fuller)) best = offer;
  }
  return best;
}

}  // namespace quoin::core::inline packing
