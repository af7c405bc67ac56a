#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/plan/outlook.hpp"

namespace quoin::core::inline plan {

// When and where a waiting job could start.
struct Slot {
  Time start;
  std::vector<Pod> pods;
};

// The cluster from now on, if forecasts hold: running jobs end, reservations come and go, and the jobs that
// have been booked take their turns. The outlook proposes a time, and the ordinary placer is asked about the
// ledger as it would be then. So while a plan lives, the ledger is not what it seems.
class Plan {
 public:
  struct Search {
    Duration length{};  // For how long it must keep clear of the booked jobs.
    Time from;
    Time horizon = kNever;
    Spread spread = Spread::as_needed;
    bool only_nodes_open_to_it_now = true;  // It could be nominated for no others.
  };

  // Books the nominees that `counts` accepts, and leaves out the rest.
  Plan(const View& view, const std::function<bool(const JobEntry& nominee)>& counts);

  [[nodiscard]] std::optional<Slot> earliest(const JobEntry& entry, const Search& search);
  // For the slot that was last found: the same start, on as few as can be of the seats that are idle now.
  [[nodiscard]] Slot sparing_idle_seats(const JobEntry& entry, const Search& search, Slot slot);
  void book(const JobEntry& entry, const Slot& slot);

 private:
  struct Booking {
    Time from;
    Time until;
    std::vector<ClaimId> claims;
    bool is_in_ledger = false;
  };

  void book(const JobEntry& entry, std::span<const Pod> pods, Time start, std::vector<ClaimId> claims);
  void suppose_ended(std::size_t running_jobs);
  void suppose_booked_during(Time from, Time until);
  std::optional<Slot> place(const JobEntry& entry, const Search& search, Time start);
  Time next_opening_after(Time time);

  const View& view_;
  Transaction transaction_;
  Outlook outlook_;
  std::vector<Booking> bookings_;
  std::size_t ended_ = 0;  // How many of the outlook's ends the ledger is past.
};

// For how long a plan takes a waiting job to run.
inline Duration planned_length(const JobEntry& entry) {
  return std::max<Duration>(entry.job.forecast.percentiles.front(), 1ms);
}

}  // namespace quoin::core::inline plan
