#pragma once

#include <optional>

#include "api/agent_protocol.hpp"
#include "exec/posix.hpp"

namespace quoin::agent {

// The pods that have run on this machine and were then forgotten, a line each. Only a server that has lost
// track of them reads it, so none of it is kept in memory.
class Journal {
 public:
  explicit Journal(Path file) : file_(std::move(file)) {}

  [[nodiscard]] bool append(const PodStatus& pod) const;  // False on a full disk.
  [[nodiscard]] JournalPage page(std::optional<Bytes> from) const;

 private:
  [[nodiscard]] Bytes length() const;

  Path file_;
};

}  // namespace quoin::agent
