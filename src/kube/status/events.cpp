#include "kube/status/events.hpp"

#include <boost/json/serialize.hpp>

#include "base/text.hpp"
#include "exec/posix.hpp"
#include "kube/client/json_view.hpp"

namespace quoin::kube::inline status {
namespace {

constexpr int kEventsInFlight = 2;
constexpr std::size_t kLongestEventBacklog = 1'000;
constexpr std::size_t kNoticesRemembered = 20'000;
// The API server forgets an event after an hour.
constexpr Duration kNoticeRepeatsAfter = 30min;

// The API server refuses more.
constexpr std::size_t kLongestEventNote = 1'024;
constexpr std::size_t kLongestEventInstance = 128;
constexpr std::size_t kLongestEventStem = 200;

std::string note_that_fits(const std::string& note) {
  std::string text = valid_utf8(note);
  if (text.size() <= kLongestEventNote) return text;
  return std::string(first_bytes(text, kLongestEventNote - 3)) + "...";
}

std::string event_name_for(const KubePod& pod, std::int64_t serial) {
  std::string stem = pod.name.substr(0, kLongestEventStem);
  stem.erase(stem.find_last_not_of(".-") + 1);
  return fmt::format("{}.{:x}", stem, serial);
}

}  // namespace

KubeEvents::KubeEvents(ApiServer& api, const std::string& instance)
    : api_(api), instance_(instance.substr(0, kLongestEventInstance)) {}

void KubeEvents::notify(const KubePod& pod, const PodNotice& notice) {
  const std::hash<std::string> hash;
  const std::size_t topic = hash(pod.uid + " " + notice.reason);
  const Time now = wall_clock_now();
  if (!is_news(topic, {hash(notice.note), now})) return;
  auto& backlog = notice.warning ? warnings_ : others_;
  if (backlog.size() >= kLongestEventBacklog) {
    forget(backlog.front().topic);
    backlog.pop_front();
  }
  backlog.push_back({topic, request_for(pod, notice, now)});
  send_some();
}

bool KubeEvents::is_news(std::size_t topic, const Told& now) {
  if (recent_.size() >= kNoticesRemembered) older_ = std::exchange(recent_, {});
  if (auto known = older_.extract(topic)) recent_.insert(std::move(known));
  const auto [last, first] = recent_.try_emplace(topic, now);
  if (!first && last->second.note == now.note && now.when - last->second.when < kNoticeRepeatsAfter)
    return false;
  last->second = now;
  return true;
}

void KubeEvents::forget(std::size_t topic) {
  recent_.erase(topic);
  older_.erase(topic);
}

KubeRequest KubeEvents::request_for(const KubePod& pod, const PodNotice& notice, Time now) {
  serial_ = std::max(serial_ + 1, std::chrono::nanoseconds(now.time_since_epoch()).count());
  const boost::json::object event = {
      {"apiVersion", "events.k8s.io/v1"},
      {"kind", "Event"},
      {"metadata", boost::json::object{{"name", event_name_for(pod, serial_)}}},
      {"eventTime", micro_time(now)},
      {"reportingController", "quoin"},
      {"reportingInstance", instance_},
      {"action", "Scheduling"},
      {"reason", notice.reason},
      {"type", notice.warning ? "Warning" : "Normal"},
      {"note", note_that_fits(notice.note)},
      {"regarding", boost::json::object{{"apiVersion", "v1"},
                                        {"kind", "Pod"},
                                        {"namespace", pod.in_namespace},
                                        {"name", pod.name},
                                        {"uid", pod.uid}}}};
  return {.method = "POST",
          .path = fmt::format("/apis/events.k8s.io/v1/namespaces/{}/events", pod.in_namespace),
          .body = boost::json::serialize(event),
          .urgent = false};
}

void KubeEvents::send_some() {
  while (in_flight_ < kEventsInFlight && !(warnings_.empty() && others_.empty())) {
    std::deque<Unsent>& backlog = warnings_.empty() ? others_ : warnings_;
    Unsent next = std::move(backlog.front());
    backlog.pop_front();
    ++in_flight_;
    api_.send(std::move(next.request), [this, topic = next.topic](const KubeReply& reply) {
      --in_flight_;
      if (reply.status == 0 || reply.status >= 500) forget(topic);
      send_some();
    });
  }
}

}  // namespace quoin::kube::inline status
