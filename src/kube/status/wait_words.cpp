#include "kube/status/wait_words.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/text.hpp"
#include "words/reasons.hpp"

namespace quoin::kube::inline status {
namespace {

std::string sentences_for(const Explanation& why, Time now) {
  const auto [reason, remedy] = describe(why, now);
  return fmt::format("Quoin: {}.{}", reason, remedy.empty() ? "" : " What would help: " + remedy + ".");
}

}  // namespace

std::string gist_of(const Explanation& why) { return sentences_for(why, Time()); }

std::string waiting_message_for(const Explanation& why, Time now) {
  std::string message = sentences_for(why, now);
  // The message stays on the pod, so a countdown in it needs a date.
  if (message != gist_of(why)) message += fmt::format(" As of {}.", describe_time(now));
  if (why.start) message += fmt::format(" It should start at about {}.", describe_time(*why.start));
  return valid_utf8(message);
}

bool start_has_moved(std::optional<Time> told, std::optional<Time> expected, Time now) {
  if (!told || !expected) return told.has_value() != expected.has_value();
  return std::chrono::abs(*expected - *told) > std::max<Duration>(1min, (*expected - now) / 5);
}

}  // namespace quoin::kube::inline status
