#include "bench/simulated_agents.hpp"

#include <algorithm>

namespace quoin {

SimulatedAgents::SimulatedAgents(const IssuedInvitation& invitation, int count, Pods pods) {
  const std::optional<PodEnd> end =
      pods == Pods::end_at_once ? std::optional(PodEnd{.status = 0}) : std::nullopt;
  for (int number = 0; number < count; ++number) {
    One& agent = agents_.emplace_back();
    const std::string name = fmt::format("gpu{}", number);
    const auto hello = [&agent, name] {
      return Hello{.incarnation = name,
                   .emulated = true,
                   .nodes = {{.name = name, .gpus = 8}},
                   .report = agent.report};
    };
    const auto obey = [&agent, end](const Orders& orders) {
      agent.report.pods.clear();
      for (const PodOrder& order : orders.pods) agent.report.pods.push_back({order.key, order.booking, end});
      if (std::ranges::any_of(orders.pods, [](const PodOrder& order) { return order.launch != nullptr; }))
        agent.uplink->report(agent.report);
    };
    const agent::AgentCredentials pass{.server = parse_url(invitation.server).value(),
                                       .name = name,
                                       .credential = fmt::format("{:064}", number),
                                       .invitation = parse_join_token(invitation.token).value().secret};
    agent.uplink.emplace(loop_, pass, agent::Uplink::Handlers{.hello = hello, .obey = obey});
  }
  thread_ = std::jthread([this] { loop_.run(); });
}

}  // namespace quoin
