#pragma once

#include <map>
#include <optional>
#include <string>

#include "kube/cache/objects.hpp"
#include "kube/client/api_server.hpp"

namespace quoin::kube::inline health {

// Reconciles each node's quoin/gated taint, and distinguishes an operator's changes from its own.
class GateTaints {
 public:
  enum class Change { none, found, removed };  // By somebody else, or before a restart.

  GateTaints(ApiServer& api, KubeLog log) : api_(api), log_(std::move(log)) {}

  Change see(const KubeNode& node);
  void forget(const std::string& node) { nodes_.erase(node); }

  // Unset: no taint. A write that fails is tried again at the next call.
  void want(const std::string& node, std::optional<std::string> value);

 private:
  enum class Asked { nothing, to_taint, to_untaint };
  struct TaintState {
    std::optional<std::string> seen;
    std::optional<std::string> wanted;
    Asked asked = Asked::nothing;  // And not yet seen.
    bool busy = false;
  };

  void patch(const std::string& node, const KubeReply& fetched);
  void finish(const std::string& node, const KubeReply& reply);

  ApiServer& api_;
  KubeLog log_;
  std::map<std::string, TaintState> nodes_;
};

}  // namespace quoin::kube::inline health
