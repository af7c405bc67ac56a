#include "core/packing/fgd.hpp"

#include <algorithm>
#include <map>

namespace quoin::core::inline packing {
namespace {

constexpr double kPodsCovered = 0.95;

// e to the power of x, without libm, whose last digit differs between machines.
double exponential(double x) {
  constexpr int kSquarings = 16;
  const double small = std::clamp(x, -50.0, 50.0) / (1 << kSquarings);
  double result = 1 + small * (1 + small / 2 * (1 + small / 3));
  for (int squaring = 0; squaring < kSquarings; ++squaring) result *= result;
  return result;
}

double fragments_for(const PodKind& kind, const Room& room) {
  const Shape& shape = kind.shape;
  MilliGpus too_small;
  int big_enough = room.whole;
  for (const Room::Sliver& sliver : room.slivers) {
    too_small += sliver.share < shape.share ? sliver.share : MilliGpus();
    big_enough += sliver.share < shape.share ? 0 : 1;
  }
  const bool fits = shape.devices > 0 && kind.accepts_pool[room.node->pool.value()] &&
                    big_enough >= shape.devices && room.pods_fed(shape) > 0;
  return static_cast<double>((fits ? too_small : room.free_gpus()).count());
}

}  // namespace

// Its classes go by cpus and GPUs alone, and are the commonest that together cover most pods.
Fgd::Fgd(const Inventory& inventory, const std::vector<PodKind>& kinds)
    : ScoringChooser(inventory, Search::exhaustive) {
  std::map<std::tuple<std::optional<MilliCpus>, MilliGpus, std::vector<bool>>, PodKind> merged;
  double total = 0;
  for (const auto& [shape, accepts_pool, weight] : kinds) {
    const Shape plain{.devices = shape.devices, .share = shape.share, .cpus = shape.cpus, .memory = Bytes()};
    merged.try_emplace({shape.cpus, shape.gpus(), accepts_pool}, PodKind{plain, accepts_pool})
        .first->second.weight += weight;
    total += weight;
  }
  std::multimap<double, const PodKind*, std::greater<>> commonest_first;
  for (const auto& [key, kind] : merged) commonest_first.emplace(kind.weight, &kind);

  double covered = 0;
  for (const auto& [weight, kind] : commonest_first) {
    if (covered >= kPodsCovered * total) break;
    classes_.push_back(*kind);
    covered += weight;
  }
  for (PodKind& kind : classes_) kind.weight /= covered;
}

double Fgd::fragments(const Room& room) const {
  double total = 0;
  for (const PodKind& kind : classes_) total += kind.weight * fragments_for(kind, room);
  return total;
}

// Rounding to a whole score matters: it merges near ties, which the order of the nodes then packs.
double Fgd::cost(const Room& /*before*/, const Room& after) {
  return -static_cast<int>(100 / (1 + exponential((fragments(after) - fragments_before_) / 1000)));
}

}  // namespace quoin::core::inline packing
