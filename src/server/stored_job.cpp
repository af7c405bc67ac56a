// How a job's facts are stored. A new field needs one line here, and older records give it its default.
#include "server/stored_job.hpp"

#include "codec/codec.hpp"

namespace quoin {

static void map_fields(Fields& field, PodGroup& group) {
  field("shape", group.shape);
  field("count", group.count);
  field("minimum", group.minimum);
}

static void map_fields(Fields& field, JobRequest& request) {
  field("name", request.name);
  field("user", request.user);
  field("queue", request.queue);
  field("groups", request.groups);
  field("gpu_models", request.gpu_models);
  field("node_selector", request.node_selector);
  field("nodes", request.nodes);
  field("topology", request.topology);
  field("priority", request.priority);
  field.one_of("preemptible", request.preemptible, {"unset", "yes", "no"});
  field("checkpoint", request.checkpoint);
  field("time_limit", request.time_limit);
  field("estimate", request.estimate);
  field("grace", request.grace);
  field.one_of("when_idle", request.when_idle, {"off", "observe", "lend", "reclaim"});
  field("retries", request.retries);
  field("evicts", request.evicts);
  field("requeue", request.requeue);
}

static void map_fields(Fields& field, Seat& seat) {
  field("node", seat.node);
  field("devices", seat.devices);
}

static void map_fields(Fields& field, Pod& pod) {
  field("group", pod.group);
  field("state", pod.state);
  field("node", pod.seat.node);
  field("devices", pod.seat.devices);
}

static void map_fields(Fields& field, Stopping& stopping) {
  field("cause", stopping.cause);
  field("since", stopping.since);
  field("for_job", stopping.for_job);
  field("ask_again", stopping.ask_again);
}

static void map_fields(Fields& field, Attempt& attempt) {
  field("role", attempt.role);
  field("began", attempt.began);
  field("whole_since", attempt.whole_since);
  field("pods", attempt.pods);
  field("stopping", attempt.stopping);
  field("tighten_at", attempt.tighten_at);
  field("spared_until", attempt.spared_until);
  field("eviction_refusal", attempt.eviction_refusal);
}

static void map_fields(Fields& field, Nomination& nomination) {
  field("kind", nomination.kind);
  field("pods", nomination.pods);
  field("fallback", nomination.fallback);
  field("since", nomination.since);
  field("until", nomination.until);
}

static void map_fields(Fields& field, Forecast& forecast) {
  std::vector<Duration> ladder(forecast.ladder.begin(), forecast.ladder.end());
  field("mean", forecast.mean);
  field("ladder", ladder);
  field("made", forecast.made);
  ladder.resize(forecast.ladder.size());
  if (!std::ranges::equal(ladder, forecast.ladder)) std::ranges::copy(ladder, forecast.ladder.begin());
}

static void map_fields(Fields& field, Prerequisite& prerequisite) {
  field("job", prerequisite.job);
  field("any_end", prerequisite.any_end);
}

static void map_fields(Fields& field, ArrayTask& task) {
  field("array", task.array);
  field("size", task.size);
  field("index", task.index);
  field("limit", task.limit);
}

static void map_fields(Fields& field, Job& job) {
  field("id", job.id);
  field("request", job.request);
  field("submitted", job.submitted);
  field("state", job.state);
  field("attempts", job.attempts);
  field("attempt", job.attempt);
  field("last_stop", job.last_stop);
  field("last_stopped_for", job.last_stopped_for);
  field("failures", job.failures);
  field("refusals", job.refusals);
  field("refusal", job.refusal);
  field("not_before", job.not_before);
  field("queued", job.queued);
  field("hold", job.nomination);
  field("failed_on", job.failed_on);
  field("futile_reclaims", job.futile_reclaims);
  field("parked", job.parked);
  field("learned_needs", job.learned_needs);
  field("held_out", job.waited_for_tight_block);
  field("saved", job.saved);
  field("forecast", job.forecast);
  field("withheld", job.conditions.on_hold);
  field("after", job.conditions.after);
  field("awaits_turn", job.conditions.awaits_turn);
  field("task", job.task);
  field("eligible", job.eligible);
  field("let_down_by", job.let_down_by);
}

static void map_fields(Fields& field, PodFailure& failure) {
  field("pod", failure.pod);
  field("status", failure.status);
  field("reason", failure.reason);
}

static void map_fields(Fields& field, StoredAttempt& attempt) {
  field("number", attempt.number);
  field("started", attempt.started);
  field("ended", attempt.ended);
  field("rendezvous_host", attempt.rendezvous.host);
  field("rendezvous_port", attempt.rendezvous.port);
  field("grace", attempt.grace);
  field("longest_grace", attempt.longest_grace);
  field("started_whole", attempt.started_whole);
  field("places", attempt.places);
  field("first_failure", attempt.first_failure);
}

void map_fields(Fields& field, StoredJob& record) {
  field("job", record.job);
  field("command", record.command);
  field("earlier", record.earlier);
  field("latest", record.latest);
  field("ended", record.ended);
  field("held_by_admin", record.held_by_admin);
  field("doubt", record.doubt);
}

const PodPlace* StoredJob::place_of(int attempt, int pod) const {
  const auto older = std::ranges::find(earlier, attempt, &StoredAttempt::number);
  if (older == earlier.end() && (!latest || latest->number != attempt)) return nullptr;
  const std::vector<PodPlace>& places = older != earlier.end() ? older->places : latest->places;
  const auto place = std::ranges::find(places, pod, &PodPlace::pod);
  return place == places.end() ? nullptr : &*place;
}

JobStatus status_of(StoredJob record) {
  JobStatus status{std::move(record.job), std::move(record.command), record.ended, std::move(record.doubt)};
  if (!record.latest) return status;
  status.started = record.latest->started;
  status.places = std::move(record.latest->places);
  status.first_failure = std::move(record.latest->first_failure);
  return status;
}

}  // namespace quoin
