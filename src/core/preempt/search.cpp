#include "core/preempt/search.hpp"

#include <algorithm>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline preempt {

bool Search::is_dear(const View& view) {
  return view.inventory().topology().size() > cost::kNodesSearchedWhole;
}

// Takes the narrowest of the tiers whose plan loses at most its worth, or else the plan that loses least.
std::optional<EvictionPlan> Search::best_plan() {
  Range nodes = view_.inventory().topology().everything();
  if (is_dear(view_) && terms_.can_do_without) {
    nodes = part(0);
  } else if (std::optional<EvictionPlan> plan = is_dear(view_) ? plan_in_a_part() : std::nullopt) {
    return plan;
  }

  take_survey(nodes);
  std::optional<EvictionPlan> best;
  for (Tier tier = terms_.tiers.begin; tier < terms_.tiers.end && (!best || best->loss > terms_.worth);
       ++tier) {
    std::optional<EvictionPlan> plan = plan_within(tier);
    // A wider tier always offers some saving, so it must save more than the tighter block is worth.
    if (plan && (!best || plan->loss + terms_.worth < best->loss)) best = std::move(plan);
  }
  return best;
}

// Each job begins with another part, and with yet another when it looks again later.
Range Search::part(int number) const {
  const int nodes = view_.inventory().topology().size();
  const int size = cost::kNodesInAPart * (1 + 4 * entry_.demand->pods / cost::kNodesInAPart);
  const auto parts = static_cast<std::uint64_t>((nodes + size - 1) / size);
  const std::uint64_t first =
      entry_.job.id.value() +
      static_cast<std::uint64_t>(view_.now().time_since_epoch() / cost::kBetweenLooksForABlock);
  const int begin = static_cast<int>((first + number) % parts) * size;
  return {begin, std::min(begin + size, nodes)};
}

// A plan from one of a few parts that the rest could not better by much: it evicts the lowest priority that
// runs, and loses little. It is in the narrowest tier, or in the last part the next.
std::optional<EvictionPlan> Search::plan_in_a_part() {
  const std::optional<int> lowest = view_.jobs.lowest_evictable_priority();
  const double small_loss = cost::kSmallLoss * in_gpus(std::max(entry_.demand->gpus, kOneGpu));
  for (int number = 0; lowest && number < cost::kPartsSearched; ++number) {
    take_survey(part(number));
    std::optional<EvictionPlan> plan = plan_with(up_to_priority(*lowest), terms_.tiers.begin);
    if (!plan && number + 1 == cost::kPartsSearched && terms_.tiers.begin + 1 < terms_.tiers.end)
      plan = plan_with(up_to_priority(*lowest), terms_.tiers.begin + 1);
    if (plan && plan->loss <= small_loss) return plan;
  }
  return std::nullopt;
}

void Search::take_survey(Range nodes) {
  Victims victims = possible_victims(view_, entry_.quota_for(entry_.demand->gpus), terms_.yielding, nodes);
  was_put_off_ = was_put_off_ || victims.some_just_started;
  nodes_ = nodes;
  all_ = survey(view_.ledger(), *entry_.demand, std::move(victims.cheapest_first), nodes);
  fragmentation_.emplace(view_.inventory().topology(), all_.candidates);
  up_to_priority_.clear();
  for (const Victim& victim : all_.victims) up_to_priority_.try_emplace(victim.quota.priority);
}

// Plans with the victims of the lowest priority first. It adds each higher one only if those will not do, or
// would leave a queue below its guarantee.
std::optional<EvictionPlan> Search::plan_within(Tier tier) {
  if (up_to_priority_.size() < 2) return plan_with(all_, tier);
  // If all the victims together open no block, no smaller set of them need be surveyed.
  if (!has_block(view_.ledger(), *entry_.demand, all_.candidates, tier)) return std::nullopt;

  std::optional<EvictionPlan> kindest;
  for (const auto& [priority, some] : up_to_priority_) {
    std::optional<EvictionPlan> plan = plan_with(up_to_priority(priority), tier);
    if (plan && (!kindest || plan->shortfall < kindest->shortfall)) kindest = std::move(plan);
    if (kindest && kindest->shortfall == MilliGpus()) break;
  }
  return kindest;
}

std::optional<EvictionPlan> Search::plan_with(const Survey& victims, Tier tier) {
  return plan_eviction(view_, transaction_, entry_, victims, *fragmentation_, tier);
}

const Survey& Search::up_to_priority(int priority) {
  if (up_to_priority_.empty() || priority >= up_to_priority_.rbegin()->first) return all_;
  std::optional<Survey>& some = up_to_priority_[priority];
  if (!some) {
    std::vector<Victim> victims = all_.victims;
    std::erase_if(victims,
                  [&](const Victim& victim) { return !victim.leaving && victim.quota.priority > priority; });
    some = survey(view_.ledger(), *entry_.demand, std::move(victims), nodes_);
  }
  return *some;
}

}  // namespace quoin::core::inline preempt
