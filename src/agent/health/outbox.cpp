#include "agent/health/outbox.hpp"

#include <algorithm>
#include <system_error>

#include "codec/codec.hpp"

namespace quoin::agent::inline health {
namespace {

constexpr Duration kHealthBurst = 1s;
// So the outbox stays small through a long silence, and a storm of one error pushes out no other.
constexpr int kAlikeNotesKept = 3;

bool are_alike(const HealthNote& left, const HealthNote& right) {
  const auto gist = [](const HealthNote& note) {
    return std::tie(note.node, note.kind, note.device, note.xid, note.finding.check, note.finding.devices,
                    note.finding.action, note.result);
  };
  return gist(left) == gist(right);
}

}  // namespace

HealthOutbox::HealthOutbox(Path file) : file_(std::move(file)) {
  try {
    notes_ = from_json<std::vector<HealthNote>>(read_file(file_).value_or("[]"));
    last_number_ = notes_.empty() ? 0 : notes_.back().number;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // A power cut may have left it in part, and that must not keep the agent down.
  }
}

bool HealthOutbox::post(HealthNote note, Time now) {
  const auto is_alike = [&](const HealthNote& other) { return are_alike(note, other); };
  const auto is_same_burst = [&](const HealthNote& other) {
    return note.kind == HealthNote::Kind::xid && is_alike(other) && now - other.time < kHealthBurst;
  };
  if (std::ranges::any_of(notes_, is_same_burst)) return false;
  if (std::ranges::count_if(notes_, is_alike) >= kAlikeNotesKept)
    notes_.erase(std::ranges::find_if(notes_, is_alike));
  // The clock keeps a new agent's numbers above the last one's.
  last_number_ = std::max(last_number_ + 1, now.time_since_epoch().count());
  note.number = last_number_;
  note.time = now;
  notes_.push_back(std::move(note));
  save();
  return true;
}

void HealthOutbox::forget_up_to(std::int64_t number) {
  last_number_ = std::max(last_number_, number);
  if (std::erase_if(notes_, [&](const HealthNote& note) { return note.number <= number; }) > 0) save();
}

void HealthOutbox::save() const {
  try {
    replace_file(file_, to_json(notes_));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // On a full disk they are still in memory, and are still sent.
  }
}

}  // namespace quoin::agent::inline health
