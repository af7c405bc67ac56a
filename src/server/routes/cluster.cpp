#include <algorithm>

#include "live/views.hpp"
#include "server/gateway.hpp"
#include "server/routes/route.hpp"
#include "words/reasons.hpp"

namespace quoin::server::inline routes {
namespace {

constexpr std::size_t kLongestNodeReason = 4096;

std::vector<std::string> describe_breakers(Controller& controller) {
  std::vector<std::string> sentences;
  for (const OpenBreaker& breaker : controller.engine().open_breakers(controller.now()))
    sentences.push_back(describe(breaker));
  return sentences;
}

template <auto view>
Answer show(const Call& call) {
  return answer_with([&controller = call.server.controller] { return std::invoke(view, controller); });
}

Answer answer_with_node(const Call& call) {
  return answer_with([&controller = call.server.controller, name = call.subject()] {
    const std::vector<NodeView> nodes = controller.describe_nodes();
    const auto node = std::ranges::find(nodes, name, &NodeView::name);
    return node != nodes.end() ? *node
                               : NodeView{.name = name, .state = NodeState::down, .reason = "removed"};
  });
}

template <bool drained>
Answer set_node_drained(const Call& call) {
  NodeChange change = call.body.empty() ? NodeChange() : from_json<NodeChange>(call.body);
  if (change.reason.size() > kLongestNodeReason)
    throw InputError(fmt::format("the reason is longer than {} bytes", kLongestNodeReason));
  call.server.controller.fleet().set_drained(named_node(call), drained, std::move(change.reason));
  return answer_with_node(call);
}

Answer confirm_node_dead(const Call& call) {
  const Result<void> done = call.server.controller.fleet().confirm_dead(named_node(call));
  if (!done) throw Refused(HttpStatus::conflict, done.error());
  return answer_with_node(call);
}

Answer remove_node(const Call& call) {
  const NodeId node = named_node(call);
  const Result<void> done = call.server.controller.fleet().remove(node);
  if (!done) throw Refused(HttpStatus::conflict, done.error());
  // A machine's credential goes with its last node.
  const NodeRegistry& nodes = call.server.controller.fleet().nodes();
  const std::string& agent = nodes[node].agent;
  if (std::ranges::none_of(nodes.all(),
                           [&](const StoredNode& one) { return one.present && one.agent == agent; })) {
    call.server.gateway.revoke(agent);
  }
  return answer_with_node(call);
}

Answer make_invitation(const Call& call) {
  const InvitationOrder order = call.body.empty() ? InvitationOrder() : from_json<InvitationOrder>(call.body);
  return answer_with([issued = call.server.gateway.invite(order)] { return issued; }, HttpStatus::created);
}

Answer reload_cluster_file(const Call& call) {
  call.server.reload();
  return show<describe_queues>(call);
}

}  // namespace

std::vector<Route> cluster_routes() {
  return {
      {"GET", "/v1/queues", Clearance::viewer, show<describe_queues>},
      {"GET", "/v1/nodes", Clearance::viewer, show<&Controller::describe_nodes>},
      {"GET", "/v1/breakers", Clearance::viewer, show<describe_breakers>},
      {"POST", "/v1/nodes/*/drain", Clearance::admin, set_node_drained<true>},
      {"POST", "/v1/nodes/*/resume", Clearance::admin, set_node_drained<false>},
      {"POST", "/v1/nodes/*/dead", Clearance::admin, confirm_node_dead},
      {"POST", "/v1/nodes/*/remove", Clearance::admin, remove_node},
      {"POST", "/v1/invitations", Clearance::admin, make_invitation},
      {"POST", "/v1/reload", Clearance::admin, reload_cluster_file},
  };
}

}  // namespace quoin::server::inline routes
