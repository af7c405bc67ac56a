#include "server/hook_event.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "codec/codec.hpp"
#include "live/views.hpp"

namespace quoin::server {
namespace {

std::string describe_event(const JobNotice& notice, const JobView& job) {
  switch (notice.kind) {
    case JobNotice::Kind::started:
      return job.attempts > 1 ? fmt::format("has started attempt {}", job.attempts) : "has started";
    case JobNotice::Kind::ended:
      return fmt::format("{} {}{}{}", job.state == JobState::cancelled ? "was" : "has", to_string(job.state),
                         job.reason.empty() ? "" : ": ", job.reason);
    case JobNotice::Kind::evicted: {
      std::string cause = notice.detail;
      std::ranges::replace(cause, '_', ' ');
      return "is being stopped: " + cause;
    }
    case JobNotice::Kind::doubt:
      return "has results in doubt: " + notice.detail;
    case JobNotice::Kind::warning:
      break;
  }
  return "is warned: " + notice.detail;
}

}  // namespace

std::string hook_event(const JobNotice& notice, const JobStatus& status, Time now) {
  const JobView job = view_of(status);
  std::set<std::string> nodes;
  for (const PodPlace& place : job.places) nodes.insert(place.node);
  const std::string title = job.name.empty() ? "" : fmt::format(" ({})", job.name);
  const json::object event = {
      {"event", to_string(notice.kind)},
      {"time", encode(now)},
      {"message", printable(fmt::format("job {}{} {}", job.id.value(), title, describe_event(notice, job)))},
      {"job", encode(job.id)},
      {"name", job.name},
      {"user", job.user},

      {"queue", job.queue},
      {"state", encode(job.state)},
      {"attempt", job.attempts},
      {"exit_status", encode(job.exit_status)},
      {"nodes", encode(std::vector(nodes.begin(), nodes.end()))},
      {"array", encode(job.array)},
      {"array_index", encode(job.array_index)},
      {"doubt", encode(job.doubt)},
  };
  return valid_utf8(serialize_json(event)) + "\n";
}

}  // namespace quoin::server
