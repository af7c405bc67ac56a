#pragma once

#include <array>
#include <map>

namespace quoin::core::inline packing {

// What each free part of a GPU is worth, by its size in thousandths. A whole one is worth 1000.
using SliverPrices = std::array<float, 1001>;

// `demand` is how often each size of share is asked for.
//
// A share's price is how much of a GPU it costs in the best packing of that demand: the dual solution of
// fractional bin packing. A share that fits in gaps which would stay empty anyway costs next to nothing, and
// one that leaves an unusable gap costs the whole GPU. A sliver is worth the dearest set of shares that fits
// in it.
SliverPrices price_slivers(const std::map<int, double>& demand);

}  // namespace quoin::core::inline packing
