#include "core/health/history.hpp"

#include <algorithm>

namespace quoin::core::inline health {
namespace {

template <typename List>
void put_list(ArchiveWriter& out, const List& items) {
  out.put(items.size());
  for (const auto& item : items) out.put(item);
}

template <typename List>
void get_list(ArchiveReader& in, List& items) {
  for (auto left = in.get<std::size_t>(); left > 0 && in.good(); --left)
    items.push_back(in.get<typename List::value_type>());
}

}  // namespace

void HealthHistory::save(Time now, ArchiveWriter& out) const {
  out.put(now);
  out.put(budget_spent_until);
  out.put(last_gang_probed);
  put_list(out, recent_gates);
  out.put(nodes.size());
  for (const NodeHistory& node : nodes) {
    out.put(node.slot);
    put_list(out, node.cards);
    put_list(out, node.past_pods);
  }
}

void HealthHistory::load(Time now, ArchiveReader& in) {
  const Duration downtime = std::max(now - in.get<Time>(), Duration());
  *this = {.budget_spent_until = in.get<Time>(), .last_gang_probed = in.get<JobId>()};
  get_list(in, recent_gates);
  for (auto left = in.get<std::size_t>(); left > 0 && in.good(); --left) {
    NodeHistory& node = nodes.emplace_back();
    node.slot = in.get<Time>() + downtime;
    get_list(in, node.cards);
    get_list(in, node.past_pods);
    for (CardHistory& card : node.cards) card.due += downtime;
  }
}

}  // namespace quoin::core::inline health
