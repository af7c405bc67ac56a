#include "core/order/line.hpp"

#include <algorithm>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline order {
namespace {

bool goes_later(const Line::Turn& one, const Line::Turn& other) { return one.order > other.order; }

// Whether a pod of the ticket's size could be placed, were this much memory all else that it needed.
bool has_room_with(const View& view, const Ticket& ticket, Bytes memory) {
  const Shape& shape = ticket.lane.demand->largest_shape();
  const Demand least{.groups = {{{.devices = shape.devices,
                                  .share = shape.share,
                                  .device_memory = Bytes(),
                                  .cpus = shape.cpus,
                                  .memory = memory}}},
                     .eligible = ticket.lane.demand->eligible,
                     .pools = ticket.lane.demand->pools};
  Transaction transaction = view.transaction();
  return view.placer().place_one(transaction, least, 0, {}, {}).has_value();
}

}  // namespace

Line::Line(const View& view, Shortlists* shortlists) : view_(view) {
  for (const auto& [size, jobs] : view.jobs.waiting().by_size()) {
    Shortlists::Heads* heads = shortlists == nullptr ? nullptr : shortlists->find(size);
    if (heads == nullptr) {
      for (const auto& [key, lane] : jobs.lanes) heap_.push_back({.ticket = {size, key, *lane.begin()}});
      continue;
    }
    Rest& rest = rests_[size] = {heads, heads->begin()};
    for (std::size_t taken = 0; taken < WaitingJobs::kFewLanes; ++taken) {
      if (const std::optional<Ticket> head = take_from(rest)) heap_.push_back({.ticket = *head});
    }
  }

  for (const Turn& turn : heap_) {
    const Ticket& head = turn.ticket;
    if (head.size.need != Need::start) continue;
    const Precedence precedence = rivals_.emplace_back(precedence_of(view, head), head.lane.demand).first;
    if (view.accounts.has_quotas() && precedence.entitlement != Precedence::Entitlement::within_guarantee &&
        has_gpus_for(view.ledger(), *head.lane.demand) &&
        !quota_block(view.accounts, head.quota(), view.now()))
      about_to_start_.push_back(precedence);
  }
  for (Turn& turn : heap_) turn.order = order_in_line(turn.ticket);
  std::ranges::make_heap(heap_, goes_later);
}

OrderKey Line::order_in_line(const Ticket& ticket) const {
  OrderKey order = order_of(view_, ticket);
  Precedence& precedence = order.precedence;
  if (precedence.entitlement == Precedence::Entitlement::borrowing) return order;

  // A small job must not pass a higher priority of its own queue just because it alone fits the guarantee.
  for (const Precedence& other : about_to_start_) {
    if (other.queue == precedence.queue && outranks(other, precedence))
      precedence.entitlement = std::max(precedence.entitlement, other.entitlement);
  }
  return order;
}

std::optional<Ticket> Line::take_from(Rest& rest) const {
  while (rest.next != rest.heads->end() && !view_.jobs.waiting().is_head(rest.next->second))
    rest.next = rest.heads->erase(rest.next);
  return rest.next == rest.heads->end() ? std::nullopt : std::optional((rest.next++)->second);
}

// Replaces a lane that leaves the line. If a job like it has room, the next in order may too. If not, only
// those that need less memory are worth a look.
void Line::add_from_rest(const Ticket& like) {
  const auto found = rests_.find(like.size);
  if (found == rests_.end()) return;
  Rest& rest = found->second;
  const WaitingJobs::OfOneSize* jobs = view_.jobs.waiting().of_size(like.size);

  if (jobs != nullptr && has_gpus_for(view_.ledger(), *like.lane.demand)) {
    if (has_room_with(view_, like, like.lane.memory)) {
      if (const std::optional<Ticket> head = take_from(rest)) add(*head);
      return;
    }
    const auto least =
        rest.last_by_memory ? jobs->lanes.upper_bound(*rest.last_by_memory) : jobs->lanes.begin();
    if (least != jobs->lanes.end() && has_room_with(view_, like, least->first.memory)) {
      rest.last_by_memory = least->first;
      return add({like.size, least->first, *least->second.begin()});
    }
  }
  rests_.erase(found);
}

bool Line::outranks_a_rival(const Demand& demand, Precedence precedence) const {
  return std::ranges::any_of(rivals_, [&](const auto& rival) {
    return outranks(precedence, rival.first) && compete(demand, *rival.second);
  });
}

std::optional<Line::Turn> Line::next() {
  while (!heap_.empty()) {
    std::ranges::pop_heap(heap_, goes_later);
    Turn turn = std::move(heap_.back());
    heap_.pop_back();
    // Jobs that started meanwhile may have used up its guarantee, or added to its share.
    if (view_.jobs.changes() != changes_ && order_in_line(turn.ticket) > turn.order) {
      add(turn.ticket, turn.is_shortest);
      continue;
    }
    add_from_rest(turn.ticket);
    return turn;
  }
  return std::nullopt;
}

void Line::add(const Ticket& ticket, bool is_shortest) {
  heap_.push_back({order_in_line(ticket), ticket, is_shortest});
  std::ranges::push_heap(heap_, goes_later);
}

void Line::add_follower(const Turn& turn) {
  const auto& [size, key, sort_key] = turn.ticket;
  if (turn.is_shortest) return add_next_shortest(size);
  const WaitingJobs::Lane* lane = view_.jobs.waiting().lane_of(turn.ticket);
  if (lane == nullptr) return;
  if (const auto next = lane->upper_bound(sort_key); next != lane->end()) add({size, key, *next});
}

void Line::add_shorter(const Turn& turn, Duration longest) {
  const auto& [size, key, sort_key] = turn.ticket;
  const WaitingJobs::OfOneSize* jobs = view_.jobs.waiting().of_size(size);
  if (jobs == nullptr || size.alone) return;
  const bool was_too_long = longest > Duration();
  if (turn.is_shortest) {
    if (!was_too_long && ++shortest_[size].failed < WaitingJobs::kFewLanes) add_next_shortest(size);
    return;
  }

  // If its length was not at fault, only a lane that is not in line could fare better.
  if (!shortest_.contains(size) && (was_too_long || jobs->lanes.size() > WaitingJobs::kFewLanes))
    add_next_shortest(size, was_too_long ? sort_key.length : kForever);

  const WaitingJobs::Lane* lane = view_.jobs.waiting().lane_of(turn.ticket);
  if (lane == nullptr || jobs->by_length.begin()->first.first > longest) return;
  const int deepest = view_.settings().foresight == Foresight::time_limits ? cost::kBackfillDepthByLimits
                                                                           : cost::kBackfillDepthByForecasts;
  auto next = lane->upper_bound(sort_key);
  for (int depth = 0; depth < deepest && next != lane->end(); ++depth, ++next) {
    if (next->length <= longest) return add({size, key, *next});
  }
}

void Line::add_next_shortest(const SizeKey& size, Duration shorter_than) {
  const WaitingJobs::OfOneSize* jobs = view_.jobs.waiting().of_size(size);
  if (jobs == nullptr) return;
  const auto tried = shortest_.find(size);
  const auto next =
      tried == shortest_.end() ? jobs->by_length.begin() : jobs->by_length.upper_bound(tried->second.last);
  if (next == jobs->by_length.end() || next->first.first >= shorter_than) return;
  shortest_[size].last = next->first;
  add({size, *next->second, next->first.second}, true);
}

}  // namespace quoin::core::inline order
