#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/learned/archive.hpp"
#include "core/learned/fingerprint.hpp"

namespace quoin::core::inline learned {

// A map of bounded size. When its young half fills, the old half, which has not been written since, is
// forgotten.
template <Archivable Value>
class Memory {
 public:
  explicit Memory(std::size_t half_size) : half_size_(half_size) {}

  [[nodiscard]] const Value* find(Fingerprint key) const {
    for (const Half* half : {&young_, &old_}) {
      if (const auto entry = half->find(key.value()); entry != half->end()) return &entry->second;
    }
    return nullptr;
  }

  // Valid until the next call.
  Value& touch(Fingerprint key) {
    if (const auto entry = young_.find(key.value()); entry != young_.end()) return entry->second;
    auto known = old_.extract(key.value());
    if (young_.size() >= half_size_) old_ = std::exchange(young_, {});
    return known ? young_.insert(std::move(known)).position->second : young_[key.value()];
  }

  void save(ArchiveWriter& out) const {
    for (const Half* half : {&young_, &old_}) {
      std::vector<std::uint64_t> keys;
      keys.reserve(half->size());
      for (const auto& [key, value] : *half) keys.push_back(key);
      std::ranges::sort(keys);
      out.put(keys.size());
      for (const std::uint64_t key : keys) {
        out.put(key);
        out.put(half->at(key));
      }
    }
  }

  void load(ArchiveReader& in) {
    for (Half* half : {&young_, &old_}) {
      half->clear();
      for (auto left = in.get<std::size_t>(); left > 0 && in.good(); --left) {
        const auto key = in.get<std::uint64_t>();
        (*half)[key] = in.get<Value>();
      }
    }
  }

 private:
  using Half = std::unordered_map<std::uint64_t, Value>;

  std::size_t half_size_;
  Half young_;
  Half old_;
};

}  // namespace quoin::core::inline learned
