#include "api/history.hpp"

#include <limits>
#include <sstream>

#include "config/cluster_file.hpp"
#include "config/request_fields.hpp"
#include "server/pod_slots.hpp"
#include "server/routes/route.hpp"

namespace quoin::server::inline routes {
namespace {

PastJob past_job_of(const StoredJob& record) {
  JobRequest request = *record.job.request;
  for (PodGroup& group : request.groups) group.shape.needs = without_pod_slots(group.shape.needs);
  PastJob past{.id = record.job.id, .eligible = record.job.eligible.value_or(record.job.submitted)};
  for (auto& field : request_to_fields(request)) past.request.insert(std::move(field));
  const auto add = [&](const StoredAttempt& attempt) {
    past.attempts.push_back({.start = attempt.started, .end = attempt.ended.value_or(*record.ended)});
  };
  for (const StoredAttempt& attempt : record.earlier) add(attempt);
  if (record.latest) add(*record.latest);
  return past;
}

Answer show_history(const Call& call) {
  const JobId after(call.number("after", 0, std::numeric_limits<std::int64_t>::max() / 2, 0));
  return answer_with([&server = call.server, after] {
    const std::vector<JobId> ids = server.store.job_ids(after, kJobsPerPage);
    HistoryPage page;
    if (std::ssize(ids) == kJobsPerPage) page.next = ids.back();
    for (const JobId id : ids) {
      if (server.controller.jobs().find_open(id) == nullptr)
        page.jobs.push_back(past_job_of(server.store.find(id).value()));
    }
    return page;
  });
}

Answer show_cluster_file(const Call& call) {
  return [&controller = call.server.controller](const Respond& respond) {
    Cluster cluster{.rules = controller.cluster().rules};
    for (NodeSummary& node : controller.engine().nodes()) {
      node.spec.resources = without_pod_slots(std::move(node.spec.resources));
      cluster.nodes.push_back(std::move(node.spec));
    }
    std::ostringstream text;
    write_cluster(text, cluster);
    respond({.body = text.str(), .content_type = "application/yaml"});
  };
}

}  // namespace

std::vector<Route> history_routes() {
  return {
      {"GET", "/v1/history", Clearance::viewer, show_history},
      {"GET", "/v1/history/cluster", Clearance::viewer, show_cluster_file},
  };
}

}  // namespace quoin::server::inline routes
