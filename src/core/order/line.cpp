#include "core/order/line.hpp"

#include <algorithm>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline order {
namespace {

bool goes_later(const Line::Turn& one, const Line::Turn& other) { return one.order > other.order; }

}  // namespace

Precedence precedence_of(const View& view, const LaneKey& lane) {
  Precedence precedence{.negated_priority = view.order.by_priority ? -std::int64_t{lane.priority} : 0,
                        .queue = lane.user->parent};
  if (!view.accounts.has_quotas()) return precedence;
  QuotaRequest quota = quota_of(lane);
  if (lane.alone) quota.gpus -= view.jobs.at(*lane.alone).charge.promised;  // Its queue counts those already.
  precedence.entitlement = entitlement_of(quota);
  return precedence;
}

Line::Line(const View& view) : view_(view), shares_count_(view.accounts.has_quotas()) {
  const auto& lanes = view.jobs.waiting().lanes();
  for (const auto& [key, lane] : lanes) {
    if (shares_count_ && key.need == Need::start && has_gpus_for(view.ledger(), *key.demand) &&
        !quota_block(view.accounts, quota_of(key), view.now())) {
      about_to_start_.push_back(precedence_of(view, key));
    }
  }
  heap_.reserve(lanes.size());
  for (const auto& [key, lane] : lanes) {
    const Ticket head{key, *lane.begin()};
    heap_.push_back({order_of(head), head});
    all_rank_alike_ = all_rank_alike_ && heap_.back().order.precedence == heap_.front().order.precedence;
  }
  std::ranges::make_heap(heap_, goes_later);
}

OrderKey Line::order_of(const Ticket& ticket) const {
  const LaneKey& lane = ticket.lane;
  Precedence precedence = precedence_of(view_, lane);
  // A small job must not pass a higher priority of its own queue just because it alone fits the guarantee.
  for (const Precedence& other : about_to_start_) {
    if (other.queue == precedence.queue && outranks(other, precedence))
      precedence.entitlement = std::max(precedence.entitlement, other.entitlement);
  }
  return {
      .need = lane.need,
      .precedence = precedence,
      .shares = shares_count_ ? shares_of(view_.accounts, *lane.user, view_.now()) : std::vector<double>(),
      .not_overdue = !lane.overdue,
      .in_lane = ticket.key};
}

bool Line::outranks_a_rival(const LaneKey& lane, Precedence precedence) const {
  return !all_rank_alike_ && std::ranges::any_of(view_.jobs.waiting().lanes(), [&](const auto& other) {
    const LaneKey& key = other.first;
    return key.need == Need::start && outranks(precedence, precedence_of(view_, key)) &&
           compete(*lane.demand, *key.demand);
  });
}

std::optional<Line::Turn> Line::next() {
  while (!heap_.empty()) {
    std::ranges::pop_heap(heap_, goes_later);
    Turn turn = std::move(heap_.back());
    heap_.pop_back();
    // Jobs that started meanwhile may have used up its guarantee, or added to its share.
    if (!shares_count_ || order_of(turn.ticket) == turn.order) return turn;
    add(turn.ticket);
  }
  return std::nullopt;
}

void Line::add(const Ticket& ticket) {
  heap_.push_back({order_of(ticket), ticket});
  std::ranges::push_heap(heap_, goes_later);
}

void Line::add_follower(const Ticket& ticket, Duration longest) {
  const auto lane = view_.jobs.waiting().lanes().find(ticket.lane);
  if (lane == view_.jobs.waiting().lanes().end()) return;
  const int deepest = view_.settings().foresight == Foresight::time_limits ? cost::kBackfillDepthByLimits
                                                                           : cost::kBackfillDepthByForecasts;
  auto key = lane->second.upper_bound(ticket.key);
  for (int depth = 0; depth < deepest && key != lane->second.end(); ++depth, ++key) {
    if (key->length <= longest) return add({ticket.lane, *key});
  }
}

}  // namespace quoin::core::inline order
