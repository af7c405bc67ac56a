#include "core/order/starvation.hpp"

namespace quoin::core::inline order {

StarvationGuard::StarvationGuard(const View& view) {
  if (!view.accounts.has_quotas()) return;
  for (const auto& [key, lane] : view.jobs.waiting().lanes()) {
    if (key.alone) continue;
    const auto block = quota_block(view.accounts, quota_of(key), view.now());
    if (block && block->kind != QuotaBlock::Kind::budget)
      blocked_.emplace_back(Ticket{key, *lane.begin()}, *block);
  }
}

std::optional<JobId> StarvationGuard::ahead_of(const Ticket& ticket) const {
  const LaneKey& own = ticket.lane;
  std::optional<JobId> first;
  for (const auto& [blocked, block] : blocked_) {
    const LaneKey& theirs = blocked.lane;
    const bool competes = is_under(own.user, block.account) && own.demand->gpus > MilliGpus() &&
                          (block.kind == QuotaBlock::Kind::limit || own.preemptible == Preemptible::no);
    const bool entitled = own.user->parent != theirs.user->parent &&
                          entitlement_of(quota_of(own)) == Precedence::Entitlement::within_guarantee;
    const bool older = theirs.overdue && blocked.key.submitted < ticket.key.submitted;
    const bool behind = own.priority < theirs.priority || (own.priority == theirs.priority && older);
    if (competes && !entitled && behind) first = std::min(first.value_or(blocked.key.job), blocked.key.job);
  }
  return first;
}

}  // namespace quoin::core::inline order
