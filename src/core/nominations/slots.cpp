#include "core/nominations/slots.hpp"

#include <algorithm>

namespace quoin::core::inline nominations {

bool must_respect(const View& view, const JobEntry& entry, Precedence precedence, const JobEntry& nominee) {
  if (&nominee == &entry) return false;
  if (nominee.has_firm_nomination()) return true;
  const Precedence theirs = precedence_of(view, *nominee.ticket);
  return outranks(theirs, precedence) || !(outranks(precedence, theirs) || is_senior(entry, nominee));
}

std::optional<Slot> earliest_slot(const View& view, const JobEntry& entry, Precedence precedence,
                                  Plan::Search search) {
  search.length = std::max<Duration>(entry.job.forecast.longest(), 1ms);  // As backfill will hold it to.
  Plan plan(view, [&](const JobEntry& nominee) { return must_respect(view, entry, precedence, nominee); });
  std::optional<Slot> slot = plan.earliest(entry, search);
  if (!slot || view.settings().backfill != Backfill::by_cost) return slot;
  return plan.sparing_idle_seats(entry, search, *std::move(slot));
}

void nominate_in_place_of_others(const View& view, Lifecycle& lifecycle, JobId job, Precedence precedence,
                                 Nomination nomination) {
  const auto node_of = [](const Pod& pod) { return pod.seat.node; };
  std::vector<JobId> displaced;
  std::ranges::copy_if(view.jobs.nominees(), std::back_inserter(displaced), [&](JobId id) {
    const JobEntry& nominee = view.jobs.at(id);
    const std::vector<Pod>& theirs = nominee.job.nomination->pods;
    return id != job && !nominee.has_firm_nomination() &&
           outranks(precedence, precedence_of(view, *nominee.ticket)) &&
           std::ranges::find_first_of(theirs, nomination.pods, {}, node_of, node_of) != theirs.end();
  });
  for (const JobId id : displaced) lifecycle.nominate(id, std::nullopt);
  lifecycle.nominate(job, std::move(nomination));
}

bool try_to_wait_for_tight_block(const View& view, Lifecycle& lifecycle, const JobEntry& entry,
                                 Precedence precedence, const Placement& loose) {
  const Time until = view.now() + view.settings().topology_wait;
  std::optional<Slot> slot =
      earliest_slot(view, entry, precedence, {.horizon = until, .spread = Spread::tightest_only});
  if (!slot) return false;
  nominate_in_place_of_others(view, lifecycle, entry.job.id, precedence,
                              {.kind = NominationKind::tight_block,
                               .pods = std::move(slot->pods),
                               .fallback = pods_of(loose),
                               .since = view.now(),
                               .until = until});
  return true;
}

}  // namespace quoin::core::inline nominations
