#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kube/client/json_view.hpp"

namespace quoin::kube::inline cache {

struct DeclaredSize {
  std::int64_t at_once = 1;
  std::int64_t in_all = 1;  // Pods that are to succeed.
  std::int64_t done = 0;    // Of those, how many will not be made again.

  bool operator==(const DeclaredSize&) const = default;
};

// An object that says how large a gang is.
struct GangOwner {
  std::optional<DeclaredSize> whole;
  std::map<std::string, DeclaredSize, std::less<>> stages;  // Of a JobSet whose jobs start one after another.
  bool opted_in = true;                                     // A Job must say so, or its pods must.

  bool operator==(const GangOwner&) const = default;
};

struct GangOwnerKind {
  std::string_view kind;
  std::string_view path;
  GangOwner (*read)(KubeJson object);
};

std::span<const GangOwnerKind> gang_owner_kinds();

}  // namespace quoin::kube::inline cache
