#include "kube/health/gate_taints.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "kube/client/json_view.hpp"
#include "kube/health/node_faults.hpp"

namespace quoin::kube::inline health {

GateTaints::Change GateTaints::see(const KubeNode& node) {
  TaintState& state = nodes_[node.name];
  const bool was_tainted = std::exchange(state.seen, gate_taint_of(node)).has_value();
  if (was_tainted == state.seen.has_value()) return Change::none;
  const Asked asked = std::exchange(state.asked, Asked::nothing);
  if (asked == (was_tainted ? Asked::to_untaint : Asked::to_taint)) return Change::none;
  state.wanted = state.seen;
  return was_tainted ? Change::removed : Change::found;
}

void GateTaints::want(const std::string& node, std::optional<std::string> value) {
  TaintState& state = nodes_[node];
  state.wanted = std::move(value);
  if (state.wanted == state.seen || std::exchange(state.busy, true)) return;
  // A patch replaces the whole list, so the other taints must be copied from the latest version.
  api_.send({.method = "GET", .path = "/api/v1/nodes/" + node},
            [this, node](const KubeReply& reply) { patch(node, reply); });
}

void GateTaints::patch(const std::string& node, const KubeReply& fetched) {
  const boost::json::value object = parse_reply(fetched.body);
  const std::string_view version = KubeJson(object)["metadata"]["resourceVersion"].view();
  const auto entry = nodes_.find(node);
  if (!fetched.ok() || version.empty() || entry == nodes_.end()) return finish(node, fetched);
  TaintState& state = entry->second;

  boost::json::array taints;
  bool is_tainted = false;
  for (const KubeJson taint : KubeJson(object)["spec"]["taints"].items()) {
    const bool is_ours = taint["key"].view() == kGateTaintKey;
    is_tainted |= is_ours;
    if (!is_ours) taints.push_back(taint.value());
  }
  // If the watch is behind, an operator may just have removed the taint, so it must not be written back.
  if (is_tainted != state.seen.has_value() || state.wanted == state.seen) return finish(node, fetched);
  if (state.wanted)
    taints.push_back(
        boost::json::object{{"key", kGateTaintKey}, {"value", *state.wanted}, {"effect", "NoSchedule"}});
  state.asked = state.wanted ? Asked::to_taint : Asked::to_untaint;

  boost::json::object change;
  change["metadata"].emplace_object()["resourceVersion"] = version;
  change["spec"].emplace_object()["taints"] = std::move(taints);
  api_.send({.method = "PATCH",
             .path = "/api/v1/nodes/" + node,
             .body = boost::json::serialize(change),
             .content_type = "application/merge-patch+json"},
            [this, node](const KubeReply& reply) { finish(node, reply); });
}

void GateTaints::finish(const std::string& node, const KubeReply& reply) {
  const auto entry = nodes_.find(node);
  if (entry == nodes_.end()) return;
  entry->second.busy = false;
  if (reply.status >= 400 && reply.status < 500) entry->second.asked = Asked::nothing;
  if (reply.status == 409) return want(node, entry->second.wanted);
  if (!reply.ok()) log_(fmt::format("the taints of {} cannot be changed: {}", node, reply.message()));
}

}  // namespace quoin::kube::inline health
