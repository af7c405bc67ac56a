#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/plan/profile.hpp"
#include "core/view/view.hpp"

namespace quoin::core::inline plan {

// The free GPUs of each pool, and the room under each limit, from now on. Running jobs give theirs back as
// they are expected to end, and are read only as far ahead as the questions go. A pool's profile errs on the
// high side, since it is the placer that decides.
class Outlook {
 public:
  struct End {
    Time time;
    const JobEntry* entry = nullptr;
  };

  explicit Outlook(const View& view);

  // The first time from `from` on at which the amounts suffice for `length`. kNever if that is past
  // `horizon`.
  Time earliest(const JobEntry& entry, Time from, Duration length, Time horizon);
  Time earliest_under_limits(const JobEntry& entry, Time from, Duration length, Time horizon);
  Time earliest_under(const Limit& limit, MilliGpus gpus, Time from, Duration length, Time horizon = kNever);
  MilliGpus room_at(const Limit& limit, Time time);

  // Counts a waiting job as running for that span, on its pods' pool if it has any.
  void book(const JobEntry& entry, std::span<const Pod> pods, Time from, Time until);

  // In order of time. Null past the last.
  const End* end_number(std::size_t number);
  // How many come before that time.
  std::size_t ends_before(Time time);

 private:
  struct Booking {
    const JobEntry* entry = nullptr;
    Time from;
    Time until;
  };

  bool read_next();
  template <typename Earliest>
  Time read_until_sure(Time horizon, Earliest earliest);
  void post(const End& end);
  Profile& profile_of(const Limit& limit);
  static void post(const Limit& limit, Profile& profile, const Booking& booking);

  const View& view_;
  Timeline::Iterator unread_;
  std::vector<End> ends_;
  std::vector<Booking> bookings_;
  Time last_booked_;
  std::vector<Profile> pools_;
  std::map<Limit, Profile> limits_;  // Those that have been asked about.
};

}  // namespace quoin::core::inline plan
