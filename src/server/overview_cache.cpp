#include "server/overview_cache.hpp"

#include <algorithm>

#include "api/overview.hpp"
#include "base/text.hpp"
#include "codec/codec.hpp"
#include "server/queries.hpp"

namespace quoin {
namespace {

constexpr Duration kOverviewLife = 1s;

OverviewFacts gather_overview_facts(Controller& controller) {
  OverviewFacts facts{.now = controller.now(),
                      .features = {"why", "usage", "logs"},
                      .levels = controller.cluster().rules.levels,
                      .nodes = describe_nodes(controller)};
  std::vector<std::pair<std::int64_t, JobId>> waiting;  // The highest priority first, and then the oldest.
  for (const auto& [id, record] : controller.jobs().open()) {
    if (record.job.state == JobState::running) facts.running.push_back(describe_job(controller, record));
    if (record.job.state != JobState::waiting) continue;
    waiting.emplace_back(-std::int64_t{record.job.request->priority}, id);
    facts.gpus_wanted += record.job.request->gpus();
  }
  facts.jobs_waiting = std::ssize(waiting);
  // A reason costs a trial placement, so only those who are shown get one.
  std::vector<std::pair<std::int64_t, JobId>> shown(std::min(waiting.size(), kJobsInOverview));
  std::ranges::partial_sort_copy(waiting, shown);
  for (const auto& [rank, id] : shown)
    facts.first_waiting.push_back(describe_job(controller, controller.jobs().open().at(id)));
  return facts;
}

}  // namespace

const std::string& OverviewCache::text(Controller& controller) {
  if (std::chrono::steady_clock::now() >= stale_at_) {
    text_ = valid_utf8(to_json(make_overview(gather_overview_facts(controller))));
    stale_at_ = std::chrono::steady_clock::now() + kOverviewLife;
  }
  return text_;
}

}  // namespace quoin
