#pragma once

#include <vector>

#include "core/ledger/bitset.hpp"

namespace quoin::core::inline ledger {

// Numbered items, each filed under one small key or none. Filing is constant time, and a walk goes by key and
// then by item.
class Buckets {
 public:
  static constexpr int kUnfiled = -1;

  Buckets(int items, int largest_key)
      : keys_(items, kUnfiled), buckets_(largest_key + 1), keys_in_use_(largest_key) {}

  void file(int item, int key) {
    const int old_key = keys_[item];
    if (old_key == key) return;
    keys_[item] = key;
    if (old_key != kUnfiled) {
      buckets_[old_key].items.erase(item);
      if (--buckets_[old_key].size == 0) keys_in_use_.erase(old_key);
    }
    if (key == kUnfiled) return;
    Bucket& bucket = buckets_[key];
    if (!bucket.allocated) bucket = {.items = Bitset(static_cast<int>(keys_.size())), .allocated = true};
    bucket.items.insert(item);
    if (bucket.size++ == 0) keys_in_use_.insert(key);
  }

  // The least key in use that is at least `from`, or Bitset::kNone.
  [[nodiscard]] int next_key(int from) const { return keys_in_use_.next(from); }
  [[nodiscard]] int size(int key) const { return has_key(key) ? buckets_[key].size : 0; }
  // The least item under `key` that is at least `from`, or Bitset::kNone.
  [[nodiscard]] int next_item(int key, int from) const {
    return size(key) > 0 ? buckets_[key].items.next(from) : Bitset::kNone;
  }
  // The same, among some items only. It may give up at `end`.
  [[nodiscard]] int next_item_among(const Bitset& items, int key, int from, int end) const {
    return size(key) > 0 ? buckets_[key].items.next_shared_with(items, from, end) : Bitset::kNone;
  }

 private:
  struct Bucket {
    Bitset items;
    int size = 0;
    bool allocated = false;
  };

  [[nodiscard]] bool has_key(int key) const { return key < static_cast<int>(buckets_.size()); }

  std::vector<int> keys_;
  std::vector<Bucket> buckets_;
  Bitset keys_in_use_;
};

}  // namespace quoin::core::inline ledger
