#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

namespace quoin::kube::inline cache {

// Objects that are found by name and erased by uid. A name may pass to a new object before the old one goes.
template <typename T>
class NamedStore {
 public:
  // Returns whether the object under that name changed.
  bool put(const std::string& uid, const std::string& name, T value) {
    names_.insert_or_assign(uid, name);
    const auto [place, is_new] = by_name_.try_emplace(name);
    const bool changed = is_new || place->second.value != value;
    place->second = {uid, std::move(value)};
    return changed;
  }

  // Returns the name, if no object has it any more.
  std::optional<std::string> erase(const std::string& uid) {
    const auto named = names_.extract(uid);
    if (named.empty()) return std::nullopt;
    const auto place = by_name_.find(named.mapped());
    if (place == by_name_.end() || place->second.uid != uid) return std::nullopt;
    by_name_.erase(place);
    return named.mapped();
  }

  [[nodiscard]] const T* find(const std::string& name) const {
    const auto place = by_name_.find(name);
    return place == by_name_.end() ? nullptr : &place->second.value;
  }

  // In order, those whose names start with `prefix`.
  template <typename Visit>
  void for_each(const std::string& prefix, const Visit& visit) const {
    for (auto at = by_name_.lower_bound(prefix); at != by_name_.end() && at->first.starts_with(prefix);
         ++at) {
      visit(at->first, at->second.value);
    }
  }

 private:
  struct Stored {
    std::string uid;
    T value;
  };

  std::map<std::string, Stored> by_name_;
  std::unordered_map<std::string, std::string> names_;
};

}  // namespace quoin::kube::inline cache
