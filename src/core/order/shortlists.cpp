#include "core/order/shortlists.hpp"

namespace quoin::core::inline order {

void Shortlists::update(const View& view, std::span<const Ticket> new_heads) {
  const WaitingJobs& waiting = view.jobs.waiting();
  std::erase_if(by_size_, [&](const auto& shortlist) {
    const WaitingJobs::OfOneSize* jobs = waiting.of_size(shortlist.first);
    return jobs == nullptr || jobs->lanes.size() <= WaitingJobs::kFewLanes;
  });

  for (const Ticket& head : new_heads) {
    if (Heads* heads = find(head.size); heads != nullptr && waiting.is_head(head))
      heads->insert_or_assign(order_of(view, head), head);
  }

  for (const auto& [size, jobs] : waiting.by_size()) {
    if (jobs.lanes.size() <= WaitingJobs::kFewLanes) continue;
    auto& [heads, earned] = by_size_[size];
    earned += kLanesEarnedInAPass;
    if (!heads.empty() && earned < jobs.lanes.size()) continue;

    heads.clear();
    earned = 0;
    for (const auto& [key, lane] : jobs.lanes) {
      const Ticket head{size, key, *lane.begin()};
      heads.emplace(order_of(view, head), head);
    }
  }
}

Shortlists::Heads* Shortlists::find(const SizeKey& size) {
  const auto shortlist = by_size_.find(size);
  return shortlist == by_size_.end() ? nullptr : &shortlist->second.heads;
}

}  // namespace quoin::core::inline order
