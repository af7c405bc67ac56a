#include "core/explain/start_estimates.hpp"

#include <algorithm>
#include <list>

#include "core/order/line.hpp"

namespace quoin::core::inline explain {
namespace {

constexpr std::size_t kJobsEstimated = 500;
constexpr int kMomentsPlayed = 5000;

class DryRun {
 public:
  explicit DryRun(const View& view) : view_(view), transaction_(view.transaction()) {
    for (const auto& [time, id] : view.jobs.expected_ends()) {
      const JobEntry& entry = view.jobs.at(id);
      Release release{.user = entry.user, .charge = entry.charge};
      for_each_claim(entry, [&](ClaimId claim) { release.claims.push_back(claim); });
      releases_.emplace(std::min(time, view.reservations.gone_by(entry)), std::move(release));
    }
    for (const auto& [id, reservation] : view.reservations.all())
      releases_.emplace(reservation.until, Release());

    view.accounts.accrue_all(view.now());  // First, or the charges supposed below would count as use.
    Line line(view);
    for (auto turn = line.next(); turn && waiting_.size() < kJobsEstimated; turn = line.next()) {
      const JobEntry& entry = view.jobs.at(turn->ticket.key.job);
      if (!entry.job.attempt) waiting_.push_back(&entry);
      line.add_follower(turn->ticket);
    }
  }

  std::map<JobId, Time> play() && {
    for (int moment = 0; moment < kMomentsPlayed && !waiting_.empty() && !releases_.empty(); ++moment) {
      const Time now = releases_.begin()->first;
      for (; !releases_.empty() && releases_.begin()->first == now; releases_.erase(releases_.begin())) {
        const Release& release = releases_.begin()->second;
        for (const ClaimId claim : release.claims) transaction_.ignore(claim);
        if (release.user != nullptr) transaction_.charge(*release.user, -release.charge);
      }
      start_what_fits(now);
    }
    return std::move(starts_);
  }

 private:
  struct Release {
    std::vector<ClaimId> claims;
    Account* user = nullptr;  // Null for the end of a reservation.
    Charge charge;
  };

  void start_what_fits(Time now) {
    std::vector<const Demand*> refused;
    for (auto at = waiting_.begin(); at != waiting_.end();) {
      const JobEntry& entry = **at;
      const std::vector<ReservationId> barring = view_.reservations.barring(entry, now);
      const Demand& demand = *view_.reservations.demand_outside(entry, barring);
      const bool hopeless = !entry.job.nomination && std::ranges::count(refused, &demand) > 0;
      if (!hopeless && try_to_start(entry, demand, now, refused)) {
        at = waiting_.erase(at);
      } else if (view_.settings().head_blocks && barring.empty()) {
        return;
      } else {
        ++at;
      }
    }
  }

  bool try_to_start(const JobEntry& entry, const Demand& demand, Time now,
                    std::vector<const Demand*>& refused) {
    QuotaRequest quota = quota_of(entry.ticket->lane);
    quota.gpus -= entry.charge.promised;
    if (quota_block(view_.accounts, quota, view_.now())) return false;
    const Transaction::Savepoint before = transaction_.savepoint();
    ignore_nomination(transaction_, entry);
    const auto placement = view_.placer().place(transaction_, demand, {entry.job.id});
    if (!placement) {
      transaction_.roll_back_to(before);
      refused.push_back(&demand);
      return false;
    }
    const MilliGpus gpus = entry.demand->gpus;
    Release release{.user = entry.user,
                    .charge = {.held = gpus,
                               .non_preemptible = quota.preemptible == Preemptible::no ? gpus : MilliGpus()}};
    for (const PlacedPod& pod : placement->pods) release.claims.push_back(pod.claim);
    transaction_.charge(*entry.user, release.charge + -entry.charge);
    releases_.emplace(now + std::max(entry.job.forecast.percentiles.front(), Duration(1)),
                      std::move(release));
    starts_[entry.job.id] = now;
    return true;
  }

  const View& view_;
  Transaction transaction_;

  std::multimap<Time, Release> releases_;
  std::list<const JobEntry*> waiting_;
  std::map<JobId, Time> starts_;
};

}  // namespace

std::map<JobId, Time> estimate_starts(const View& view) { return DryRun(view).play(); }

}  // namespace quoin::core::inline explain
