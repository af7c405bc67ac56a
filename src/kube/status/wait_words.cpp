#include "kube/status/wait_words.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/text.hpp"

namespace quoin {
namespace {

constexpr std::string_view kWordBreaks = " ,.;()";

// How the engine's remedies begin when it is room that lacks.
constexpr auto kRemediesByRoom = std::to_array<std::string_view>({
    "running jobs ending",
    "those jobs, or others as large",
    "their minimum run time",
    "that job starting, or a time limit",
    "the repair of",
    "that reservation ending",
});

// "45s", "3h", "2026-03-01T09:30:00Z"
bool tells_of_time(std::string_view word) {
  if (!is_digit(word.front())) return false;
  if (word.ends_with('Z')) return true;
  const std::string_view unit = word.substr(std::min(word.find_first_not_of("0123456789"), word.size()));
  return unit == "ms" || unit == "s" || unit == "m" || unit == "h" || unit == "d";
}

}  // namespace

bool more_nodes_would_help(const Explanation& why) {
  if (why.never_fits) return why.reason.find("queue '") == std::string::npos;
  return std::ranges::any_of(kRemediesByRoom, [&](auto remedy) { return why.remedy.starts_with(remedy); });
}

std::string waiting_message_for(const Explanation& why, Time now) {
  std::string message = fmt::format("Quoin: {}.", why.reason);
  if (!why.remedy.empty()) message += fmt::format(" What would help: {}.", why.remedy);
  if (std::ranges::any_of(split_list(message, kWordBreaks), tells_of_time))
    message += fmt::format(" As of {}.", describe_time(now));
  if (why.start) message += fmt::format(" It should start at about {}.", describe_time(*why.start));
  return valid_utf8(message);
}

std::string gist_of_message(std::string_view message) {
  std::string gist;
  for (const std::string_view word : split_list(message, kWordBreaks)) {
    if (!tells_of_time(word)) gist.append(word).push_back(' ');
  }
  return gist;
}

bool start_has_moved(std::optional<Time> told, std::optional<Time> expected, Time now) {
  if (!told || !expected) return told.has_value() != expected.has_value();
  return std::chrono::abs(*expected - *told) > std::max<Duration>(1min, (*expected - now) / 5);
}

}  // namespace quoin
