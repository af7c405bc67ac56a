#include "kube/status/pod_status_writer.hpp"

#include <boost/json/serialize.hpp>

#include <algorithm>
#include <unordered_map>

#include "base/format.hpp"
#include "kube/status/wait_words.hpp"

namespace quoin::kube::inline status {
namespace {

constexpr Duration kExplainEvery = 1s;
constexpr Duration kLongestExplainingTurn = 20ms;
constexpr int kRestPerExplainingTime = 20;
constexpr Duration kLongestExplainingRest = 30s;
constexpr int kPodsExplainedPerTurn = 500;
constexpr int kExplanationsInFlight = 32;

// The first few changes are told at once, and then ever more seldom.
Duration pause_after_explanations(int times) {
  constexpr int kPromptOnes = 4;
  return times < kPromptOnes ? 0s : std::min<Duration>(1s * (1 << std::min(times - kPromptOnes, 6)), 1min);
}

// The patch carries the resourceVersion, or a late one could mark a bound pod as unscheduled.
KubeRequest unscheduled_patch(const KubePod& pod, bool for_want_of_nodes, const std::string& message,
                              Time now) {
  boost::json::object condition = {{"type", "PodScheduled"},
                                   {"status", "False"},
                                   {"reason", for_want_of_nodes ? "Unschedulable" : "Waiting"},
                                   {"message", message}};
  if (pod.waiting_message.empty()) condition["lastTransitionTime"] = describe_time(now);
  boost::json::object patch;
  patch["metadata"].emplace_object()["resourceVersion"] = pod.resource_version;
  patch["status"].emplace_object()["conditions"].emplace_array().push_back(std::move(condition));
  return {.method = "PATCH",
          .path = fmt::format("/api/v1/namespaces/{}/pods/{}/status", pod.in_namespace, pod.name),
          .body = boost::json::serialize(patch),
          .content_type = "application/strategic-merge-patch+json",
          .urgent = false};
}

struct PodStatusWriter {
  struct Written {
    std::string gist;
    std::optional<Time> start;
    int times = 0;
    Time quiet_until;  // kNever while a patch is under way.
    std::string patched_version;
  };

  [[nodiscard]] const KubePod* waiting_pod(const std::string& uid) const {
    const KubePod* pod = cache.pod(uid);
    return pod != nullptr && pod->node.empty() && !pod->deleting && !pod->gated ? pod : nullptr;
  }

  // Goes round the waiting pods a few at a time, and rests in proportion to the time that it took.
  void take_turn() {
    const auto began = std::chrono::steady_clock::now();
    const auto spent = [&] { return std::chrono::steady_clock::now() - began; };
    if (next >= round.size()) begin_round();
    for (int left = kPodsExplainedPerTurn; left > 0 && next < round.size(); --left) {
      if (in_flight >= kExplanationsInFlight) break;
      if (const KubePod* pod = waiting_pod(round[next++])) explain(*pod);
      if (spent() > kLongestExplainingTurn) break;
    }
    const auto rest = std::chrono::duration_cast<Duration>(spent() * kRestPerExplainingTime);
    turn = loop.after(std::clamp(rest, kExplainEvery, kLongestExplainingRest), [this] { take_turn(); });
  }

  void begin_round() {
    round = scheduler.gangs().waiting_pods();
    next = 0;
    std::erase_if(written, [&](const auto& entry) { return waiting_pod(entry.first) == nullptr; });
  }

  void explain(const KubePod& pod) {
    const Time now = scheduler.now();
    Written& last = written[pod.uid];
    if (now < last.quiet_until || (last.times > 0 && last.patched_version == pod.resource_version)) return;
    const Explanation why = scheduler.gangs().why_waiting(pod.uid);
    if (!why.cause) return;
    const std::string gist = gist_of(why);
    if (gist == last.gist && !pod.waiting_message.empty() && !start_has_moved(last.start, why.start, now))
      return;
    const std::string message = waiting_message_for(why, now);
    const bool lacks_nodes = why.more_nodes_would_help();
    const PodNotice notice{lacks_nodes ? "FailedScheduling" : "Waiting", message, lacks_nodes};
    last.quiet_until = kNever;
    ++in_flight;
    const Written now_written{
        .gist = gist, .start = why.start, .times = last.times + 1, .patched_version = pod.resource_version};
    api.send(unscheduled_patch(pod, lacks_nodes, message, now),
             [this, uid = pod.uid, now_written, notice](const KubeReply& reply) {
               note_reply(uid, reply, now_written, notice);
             });
  }

  void note_reply(const std::string& uid, const KubeReply& reply, const Written& now_written,
                  const PodNotice& notice) {
    --in_flight;
    const KubePod* pod = waiting_pod(uid);
    if (pod == nullptr) return;
    Written& last = written[uid];
    if (reply.ok()) last = now_written;
    last.times = now_written.times;
    last.quiet_until = scheduler.now() + pause_after_explanations(last.times);
    // `kubectl describe` shows no condition's message, but it does show events.
    if (reply.ok()) notify(*pod, notice);
  }

  void notify_job(JobId job, const PodNotice& notice) const {
    for (const std::string& uid : scheduler.gangs().pods_of(job)) {
      const KubePod* pod = cache.pod(uid);
      if (pod != nullptr && !pod->node.empty() && !pod->is_over()) notify(*pod, notice);
    }
  }

  void report_idle_jobs() {
    const Time now = scheduler.now();
    for (const Job* job : scheduler.open_jobs()) {
      if (!job->attempt) continue;
      const std::optional<Time> since = scheduler.engine().usage(job->id).idle_since;
      if (!since || now - *since < long_idle) continue;
      notify_job(
          job->id,
          {"GpusIdle", fmt::format("Its job's GPUs have been idle since {}.", describe_time(*since)), true});
    }
    idle_survey = loop.after(std::clamp<Duration>(long_idle / 2, 1s, 1min), [this] { report_idle_jobs(); });
  }

  void hear(const Decision& decision) const {
    const auto* warn = std::get_if<Warn>(&decision);
    if (warn == nullptr) return;
    notify_job(warn->job,
               {"ReclaimDue",
                fmt::format("Its job's GPUs are idle. It will be evicted at {}, unless it uses them.",
                            describe_time(warn->reclaim_at)),
                true});
  }

  EventLoop& loop;
  ApiServer& api;
  Cache& cache;
  Scheduler& scheduler;
  NotifyPod notify;
  Duration long_idle;
  std::vector<std::string> round;  // The pods that waited when it began.
  std::size_t next = 0;
  std::unordered_map<std::string, Written> written;  // By uid.
  int in_flight = 0;
  Subscription turn;
  Subscription idle_survey;
};

}  // namespace

Subscription write_pod_statuses(EventLoop& loop, ApiServer& api, Cache& cache, Scheduler& scheduler,
                                NotifyPod notify, Duration long_idle) {
  auto writer = std::make_shared<PodStatusWriter>(
      PodStatusWriter{loop, api, cache, scheduler, std::move(notify), long_idle});
  writer->turn = loop.after(kExplainEvery, [self = writer.get()] { self->take_turn(); });
  writer->idle_survey = loop.after(kExplainEvery, [self = writer.get()] { self->report_idle_jobs(); });
  scheduler.on_decision([self = writer.get()](const Decision& decision) { self->hear(decision); });
  return writer;
}

}  // namespace quoin::kube::inline status
