#include "core/order/order_key.hpp"

#include <algorithm>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline order {

OrderKey order_of(const View& view, const Ticket& ticket) {
  OrderKey order{.need = ticket.size.need,
                 .precedence = precedence_of(view, ticket),
                 .shares = shares_of(view.accounts, *ticket.lane.user, view.now()),
                 .in_lane = ticket.key};
  order.in_lane.cost += handicap_of(view, *ticket.lane.user).count();
  if (ticket.size.alone) {
    const std::optional<Nomination>& nomination = view.jobs.at(ticket.key.job).job.nomination;
    if (nomination && nomination->kind == NominationKind::backfill) order.nominated = nomination->since;
  }
  return order;
}

Precedence precedence_of(const View& view, const Ticket& ticket) {
  Precedence precedence{.negated_priority = view.order.by_priority ? -std::int64_t{ticket.size.priority} : 0,
                        .queue = ticket.lane.user->parent};
  if (!view.accounts.has_quotas()) return precedence;

  QuotaRequest quota = ticket.quota();
  if (ticket.size.alone)
    quota.gpus -= view.jobs.at(ticket.key.job).charge.promised;  // Its queue counts those.
  precedence.entitlement = entitlement_of(quota);
  return precedence;
}

Duration handicap_of(const View& view, Account& user) {
  if (!view.order.by_user) return {};
  view.accounts.accrue(user, view.now());
  const double hours = in_seconds(view.accounts.time_observed(view.now())) / 3600 + cost::kHandicapLookahead;
  const double used = user.received.gpu_hours() + in_gpus(user.charge.committed()) * cost::kHandicapLookahead;
  const double share = used / (hours * in_gpus(std::max(view.inventory().gpus(), kOneGpu)));
  const double jobs = std::min(user.jobs_in_line, cost::kFullBacklog);
  return std::chrono::duration_cast<Duration>(cost::kHandicapForAJob *
                                              (share * jobs * jobs / cost::kFullBacklog));
}

double relative_cost(const View& view, const JobEntry& one, const JobEntry& other) {
  const auto cost_of = [&](const JobEntry& entry) {
    return cost_of_delay(view.context, entry) + handicap_of(view, *entry.user);
  };
  return times_dearer(view.settings(), cost_of(one), cost_of(other));
}

}  // namespace quoin::core::inline order
