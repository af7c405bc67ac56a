#include "core/plan/outlook.hpp"

#include <algorithm>
#include <utility>

namespace quoin::core::inline plan {

Outlook::Outlook(const View& view) : view_(view), unread_(view.jobs.expected_ends().begin()) {
  for (std::size_t pool = 0; pool < view.inventory().pools().size(); ++pool)
    pools_.emplace_back(whole_gpus(view.ledger().index(PoolId(pool)).free_gpus()));
  if (view.reservations.all().empty()) return;

  // Some jobs will be stopped for a reservation, which changes the order of the ends.
  for (; unread_ != view.jobs.running().end(); ++unread_) {
    const JobEntry& entry = view.jobs.at(unread_->second);
    ends_.push_back({std::min(unread_->first, view.reservations.gone_by(entry)), &entry});
  }
  std::ranges::sort(ends_, {}, [](const End& end) { return std::pair(end.time, end.entry->job.id); });
  for (const End& end : ends_) post(end);
}

// Ends that are not read yet can only make a time earlier, and only one that is later than they are.
template <typename Earliest>
Time Outlook::read_until_sure(Time horizon, Earliest earliest) {
  for (;;) {
    const Time time = earliest();
    if (unread_ == view_.jobs.running().end() || unread_->first > std::min(time, horizon))
      return time <= horizon ? time : kNever;
    // Half as many again, so that the question is asked only a few times.
    for (std::size_t more = ends_.size() / 2 + 1; more > 0; --more) read_next();
  }
}

Time Outlook::earliest(const JobEntry& entry, Time from, Duration length, Time horizon) {
  const MilliGpus gpus = whole_gpus(entry.demand->whole_devices);
  while (from != kNever) {
    const Time with_gpus = read_until_sure(horizon, [&] {
      Time time = kNever;
      for (const PoolId pool : entry.demand->pools)
        time = std::min(time, gpus == MilliGpus() ? from : pools_[pool.value()].earliest(gpus, from, 1ms));
      return time;
    });
    from = earliest_under_limits(entry, with_gpus, length, horizon);
    if (from == with_gpus) break;
  }
  return from;
}

Time Outlook::earliest_under_limits(const JobEntry& entry, Time from, Duration length, Time horizon) {
  const MilliGpus gpus = entry.demand->gpus;
  const std::vector<Limit> limits = limits_on(view_.accounts, entry.quota_for(gpus));
  for (Time tried = kNever; from != kNever && std::exchange(tried, from) != from;) {
    for (const Limit& limit : limits)
      from = earliest_under(limit, gpus - limit.counted(entry.charge), from, length, horizon);
  }
  return from;
}

Time Outlook::earliest_under(const Limit& limit, MilliGpus gpus, Time from, Duration length, Time horizon) {
  ends_before(last_booked_ + 1ms);  // Or a booking would seem to take more than there is.
  const Profile& profile = profile_of(limit);
  return read_until_sure(horizon, [&] { return profile.earliest(gpus, from, length); });
}

MilliGpus Outlook::room_at(const Limit& limit, Time time) {
  ends_before(time + 1ms);
  return profile_of(limit).at(time);
}

void Outlook::book(const JobEntry& entry, std::span<const Pod> pods, Time from, Time until) {
  last_booked_ = std::max(last_booked_, from);
  const auto with_gpus = std::ranges::find_if(pods, [](const Pod& pod) { return !pod.seat.devices.empty(); });
  if (with_gpus != pods.end()) {
    const Inventory::Node& node = view_.inventory().node(with_gpus->seat.node);
    if (node.present) pools_[node.pool.value()].add(from, until, whole_gpus(-entry.demand->whole_devices));
  }
  bookings_.push_back({&entry, from, until});
  for (auto& [limit, profile] : limits_) post(limit, profile, bookings_.back());
}

const Outlook::End* Outlook::end_number(std::size_t number) {
  return number < ends_.size() || read_next() ? &ends_[number] : nullptr;
}

std::size_t Outlook::ends_before(Time time) {
  while (unread_ != view_.jobs.running().end() && unread_->first < time) read_next();
  return static_cast<std::size_t>(std::ranges::lower_bound(ends_, time, {}, &End::time) - ends_.begin());
}

bool Outlook::read_next() {
  if (unread_ == view_.jobs.running().end()) return false;
  ends_.push_back({unread_->first, &view_.jobs.at(unread_->second)});
  ++unread_;
  post(ends_.back());
  return true;
}

void Outlook::post(const End& end) {
  const JobEntry& entry = *end.entry;
  for_each_claim(entry, [&](ClaimId id) {
    const Claim& claim = view_.ledger().claim(id);
    const Inventory::Node& node = view_.inventory().node(claim.seat.node);
    if (node.present) pools_[node.pool.value()].add(end.time, kNever, whole_gpus(claim.shape->devices));
  });
  for (auto& [limit, profile] : limits_) {
    if (is_under(entry.user, limit.account)) profile.add(end.time, kNever, limit.counted(entry.charge));
  }
}

void Outlook::post(const Limit& limit, Profile& profile, const Booking& booking) {
  const JobEntry& entry = *booking.entry;
  if (!limit.binds(entry.quota_for(entry.demand->gpus))) return;
  profile.add(booking.from, booking.until, MilliGpus() - entry.demand->gpus);
  if (!entry.job.attempt)
    profile.add(booking.from, kNever, limit.counted(entry.charge));  // What it was promised.
}

Profile& Outlook::profile_of(const Limit& limit) {
  const auto [known, is_new] = limits_.try_emplace(limit, limit.room());
  Profile& profile = known->second;
  if (!is_new) return profile;
  for (const auto& [time, entry] : ends_) {
    if (is_under(entry->user, limit.account)) profile.add(time, kNever, limit.counted(entry->charge));
  }
  for (const Booking& booking : bookings_) post(limit, profile, booking);
  return profile;
}

}  // namespace quoin::core::inline plan
