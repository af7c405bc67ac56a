#pragma once

#include <vector>

#include "api/health_protocol.hpp"
#include "exec/posix.hpp"

namespace quoin::agent::inline health {

// The notes that the server has yet to store. They are on disk, so they outlast the agent too.
class HealthOutbox {
 public:
  explicit HealthOutbox(Path file);

  // Returns false, and drops the note, if it repeats a recent one.
  bool post(HealthNote note, Time now);
  void forget_up_to(std::int64_t number);
  [[nodiscard]] const std::vector<HealthNote>& notes() const { return notes_; }

 private:
  void save() const;

  Path file_;
  std::vector<HealthNote> notes_;
  std::int64_t last_number_ = 0;
};

}  // namespace quoin::agent::inline health
