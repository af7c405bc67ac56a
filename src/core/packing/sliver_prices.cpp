#include "core/packing/sliver_prices.hpp"

#include <algorithm>
#include <vector>

namespace quoin::core::inline packing {
namespace {

constexpr int kWholeGpu = 1000;
constexpr std::size_t kSizesPriced = 32;
constexpr std::size_t kRoundsForEachSize = 24;
constexpr double kStep = 0.15;

struct SharePrice {
  int size = 0;
  double demand = 0;
  double price = 0;
};

// For each size, the dearest set of shares that adds up to exactly that.
struct Fillings {
  std::array<double, kWholeGpu + 1> worth{};
  std::array<std::size_t, kWholeGpu + 1> last_share{};

  explicit Fillings(const std::vector<SharePrice>& shares) {
    for (int size = 0; size < kWholeGpu; ++size) {
      if (size > 0 && worth[size] == 0) continue;
      for (std::size_t share = 0; share < shares.size(); ++share) {
        const int grown = size + shares[share].size;
        if (grown > kWholeGpu || worth[grown] >= worth[size] + shares[share].price) continue;
        worth[grown] = worth[size] + shares[share].price;
        last_share[grown] = share;
      }
    }
  }

  [[nodiscard]] int dearest() const {
    return static_cast<int>(std::ranges::max_element(worth) - worth.begin());
  }
};

// One round of multiplicative weights: shares in the dearest filling get cheaper, the rarer the faster.
void mark_down_dearest_filling(std::vector<SharePrice>& shares) {
  const Fillings fillings(shares);
  std::vector<double> served(shares.size());
  for (int size = fillings.dearest(); size > 0; size -= shares[fillings.last_share[size]].size) {
    served[fillings.last_share[size]] += 1 / shares[fillings.last_share[size]].demand;
  }
  const double most_served = std::ranges::max(served);
  const double dearest = fillings.worth[fillings.dearest()];
  for (std::size_t share = 0; share < shares.size(); ++share) {
    shares[share].price *= (1 - kStep * served[share] / most_served) / dearest;
  }
}

}  // namespace

SliverPrices price_slivers(const std::map<int, double>& demand) {
  SliverPrices prices{};
  prices.back() = kWholeGpu;
  std::vector<SharePrice> shares;
  for (const auto& [size, weight] : demand) {
    if (size > 0 && size < kWholeGpu) shares.push_back({size, weight, static_cast<double>(size)});
  }
  if (shares.empty()) return prices;
  std::ranges::sort(shares, std::greater(),
                    [](const SharePrice& share) { return std::pair(share.demand, share.size); });
  shares.resize(std::min(shares.size(), kSizesPriced));

  // Prices circle around the solution, so it is their sum over the later rounds that counts.
  std::vector<SharePrice> settled = shares;
  for (SharePrice& share : settled) share.price = 0;
  const std::size_t rounds = kRoundsForEachSize * shares.size();
  for (std::size_t round = 0; round < rounds; ++round) {
    mark_down_dearest_filling(shares);
    for (std::size_t share = 0; share < shares.size() && 2 * round >= rounds; ++share)
      settled[share].price += shares[share].price;
  }

  const Fillings fillings(settled);
  const double scale = kWholeGpu / fillings.worth[fillings.dearest()];
  for (int size = 1; size < kWholeGpu; ++size)
    prices[size] = std::max(prices[size - 1], static_cast<float>(scale * fillings.worth[size]));
  return prices;
}

}  // namespace quoin::core::inline packing
