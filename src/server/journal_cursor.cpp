#include "server/journal_cursor.hpp"

#include <algorithm>

namespace quoin::server {

// Reading a line again does no harm, so the place is stored only now and then.
constexpr Bytes kJournalReadAgain{8192};

JournalCursor::JournalCursor(const NodeRegistry& registry, const std::set<NodeId>& nodes) {
  const auto heard_of = [&](NodeId id) { return registry[id].journal_heard; };
  if (!nodes.empty()) heard_ = heard_of(std::ranges::min(nodes, {}, heard_of));
}

void JournalCursor::advance(const Report& report, NodeRegistry& registry, const std::set<NodeId>& nodes) {
  const JournalPage page = report.journal.value_or(JournalPage());
  if (is_at_end_ || nodes.empty()) {
    heard_ = page.length;  // From here on, an agent forgets only what this server has stored.
  } else if (heard_ > page.length) {
    heard_ = Bytes();  // It is a new journal.
  } else if (page.from <= heard_) {
    heard_ = std::max(heard_, page.until);
  }
  is_at_end_ = heard_ >= page.length;

  for (const NodeId id : nodes) {
    const Bytes stored = registry[id].journal_heard;
    if (heard_ < stored || heard_ - stored >= kJournalReadAgain) registry.edit(id).journal_heard = heard_;
  }
}

}  // namespace quoin::server
