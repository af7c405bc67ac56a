#include "core/ledger/bitset.hpp"

#include <gtest/gtest.h>

#include <set>

#include "base/random.hpp"

namespace quoin {
namespace {

TEST(Bitset, FindsTheNextMemberAsAnOrderedSetWould) {
  Random random(1);
  for (const int size : {1, 64, 65, 4096, 20'000}) {
    core::Bitset bits(size);
    std::set<int> model;
    for (int step = 0; step < 2000; ++step) {
      const int item = random.between(0, size - 1);
      if (model.size() < 4) {
        bits.insert(item);
        model.insert(item);
      } else {
        bits.erase(model.extract(std::next(model.begin(), item % 4)).value());
      }
      const int from = random.between(0, size);
      const auto next = model.lower_bound(from);
      ASSERT_EQ(bits.next(from), next == model.end() ? core::Bitset::kNone : *next);
    }
  }
}

}  // namespace
}  // namespace quoin
