#include "core/explain/start_estimates.hpp"

#include <algorithm>
#include <list>

#include "core/jobs/booking.hpp"
#include "core/jobs/indexing.hpp"
#include "core/order/line.hpp"
#include "core/windows/bars.hpp"
#include "core/windows/edges.hpp"

namespace quoin {
namespace {

constexpr std::size_t kJobsEstimated = 500;
constexpr int kMomentsPlayed = 5000;

class Rehearsal {
 public:
  explicit Rehearsal(State& state) : state_(state), transaction_(*state.ledger) {
    for (const auto& [time, id] : current_releases(state)) {
      const JobEntry& entry = state.jobs.at(id);
      Release release{.user = entry.user, .charge = entry.charge};
      for_each_claim(entry, [&](ClaimId claim) { release.claims.push_back(claim); });
      releases_.emplace(std::min(time, gone_for_window(state, entry)), std::move(release));
    }
    for (const auto& [id, window] : state.windows) releases_.emplace(window.until, Release());
    state.accounts.accrue_all(state.now);  // Trial charges must not count as use.
    Line line(state);
    for (auto turn = line.next(); turn && waiting_.size() < kJobsEstimated; turn = line.next()) {
      const JobEntry& entry = state.jobs.at(turn->ticket.rank.job);
      if (!entry.job.attempt) waiting_.push_back(&entry);
      line.add_follower(turn->ticket);
    }
  }

  std::map<JobId, Time> play() && {
    for (int moment = 0; moment < kMomentsPlayed && !waiting_.empty() && !releases_.empty(); ++moment) {
      const Time now = releases_.begin()->first;
      for (; !releases_.empty() && releases_.begin()->first == now; releases_.erase(releases_.begin())) {
        const Release& release = releases_.begin()->second;
        for (const ClaimId claim : release.claims) transaction_.lift(claim);
        if (release.user != nullptr) charges_.post(*release.user, -release.charge);
      }
      start_what_fits(now);
    }
    return std::move(starts_);
  }

 private:
  struct Release {
    std::vector<ClaimId> claims;
    Account* user = nullptr;  // Null for the end of a window.
    Charge charge;
  };

  void start_what_fits(Time now) {
    std::vector<const Demand*> refused;
    for (auto at = waiting_.begin(); at != waiting_.end();) {
      const JobEntry& entry = **at;
      const std::vector<WindowId> barring = windows_barring(state_, entry, now);
      const Demand& demand = *demand_outside(state_, entry, barring);
      const bool hopeless = !entry.job.hold && std::ranges::count(refused, &demand) > 0;
      if (!hopeless && try_to_start(entry, demand, now, refused)) {
        at = waiting_.erase(at);
      } else if (state_.settings().head_blocks && barring.empty()) {
        return;
      } else {
        ++at;
      }
    }
  }

  bool try_to_start(const JobEntry& entry, const Demand& demand, Time now,
                    std::vector<const Demand*>& refused) {
    Stake stake = stake_of(entry.ticket->lane);
    stake.gpus -= entry.charge.promised;
    if (quota_block(state_.accounts, stake, Leavers::still_count, state_.now)) return false;
    const Transaction::Mark before = transaction_.mark();
    lift_hold(transaction_, entry);
    const auto placement = state_.placer->place(transaction_, demand, {entry.job.id});
    if (!placement) {
      transaction_.roll_back_to(before);
      refused.push_back(&demand);
      return false;
    }
    const MilliGpus gpus = entry.demand->gpus;
    Release release{
        .user = entry.user,
        .charge = {.held = gpus, .pinned = stake.preemptible == Preemptible::no ? gpus : MilliGpus()}};
    for (const PlacedPod& pod : placement->pods) release.claims.push_back(pod.claim);
    charges_.post(*entry.user, release.charge + -entry.charge);
    releases_.emplace(now + std::max(entry.job.forecast.ladder.front(), Duration(1)), std::move(release));
    starts_[entry.job.id] = now;
    return true;
  }

  State& state_;
  Transaction transaction_;
  TrialCharges charges_;
  std::multimap<Time, Release> releases_;
  std::list<const JobEntry*> waiting_;
  std::map<JobId, Time> starts_;
};

}  // namespace

std::map<JobId, Time> estimate_starts(State& state) { return Rehearsal(state).play(); }

}  // namespace quoin
