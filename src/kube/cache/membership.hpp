#pragma once

#include <map>
#include <optional>
#include <string>

#include "kube/cache/gang_owners.hpp"
#include "kube/cache/named_store.hpp"
#include "kube/cache/pods.hpp"

namespace quoin::kube::inline cache {

// What a pod itself says of its gang.
struct GangMembership {
  std::string gang;   // Empty: it is on its own.
  std::string title;  // The gang's name, as its user wrote it.
  int size = 1;       // Unless it has an owner.
  std::string owner;  // "KIND namespace/name"
  std::string stage;
  bool if_owner_opts_in = false;
  bool essential = false;
  std::string mistake;
};

GangMembership gang_membership(const KubePod& pod);

// Joins pods' memberships to their owners.
class GangDirectory {
 public:
  // Each gives the owner whose pods may now have other plans.
  std::optional<std::string> put(const GangOwnerKind& kind, KubeJson object);
  std::optional<std::string> erase(const std::string& uid) { return owners_.erase(uid); }
  std::optional<std::string> count_success(const GangMembership& member, int change);

  // Unset for a pod on its own.
  [[nodiscard]] std::optional<std::string> gang_of(const GangMembership& member) const;
  void complete(PodPlan& plan, const GangMembership& member) const;

 private:
  [[nodiscard]] std::optional<int> minimum_of(const GangMembership& member) const;

  NamedStore<GangOwner> owners_;
  std::map<std::string, std::map<std::string, int>>
      successes_;  // Succeeded pods still listed, by gang and stage.
  bool sees_jobs_ = false;
};

}  // namespace quoin::kube::inline cache
