#pragma once

#include <optional>
#include <set>

#include "server/node_registry.hpp"

namespace quoin::server {

// How much of one agent's journal the server has read. Until it has read all, a pod that the agent does not
// report may have run there already, so none is started.
class JournalCursor {
 public:
  JournalCursor() = default;
  JournalCursor(const NodeRegistry& registry, const std::set<NodeId>& nodes);  // For a new connection.

  void advance(const Report& report, NodeRegistry& registry, const std::set<NodeId>& nodes);

  [[nodiscard]] bool is_at_end() const { return is_at_end_; }
  [[nodiscard]] std::optional<Bytes> wanted() const {
    return is_at_end_ ? std::nullopt : std::optional(heard_);
  }

 private:
  Bytes heard_;
  bool is_at_end_ = false;
};

}  // namespace quoin::server
