#include "server/meter.hpp"

#include "server/queries.hpp"

namespace quoin {

Meter::Meter(Controller& controller) : controller_(controller), started_(controller.now()) {
  using enum JobNotice::Kind;
  // A counter that appears only at its first event would hide that event from a rate.
  for (const auto kind : {started, ended, evicted, warning, doubt})
    job_events_[std::string(to_string(kind))] = 0;
  controller.on_notice(
      [this](const JobNotice& notice) { ++job_events_[std::string(to_string(notice.kind))]; });
}

ClusterFigures Meter::read() const {
  return {.queues = describe_queues(controller_).queues,
          .nodes = describe_nodes(controller_),
          .job_events = job_events_,
          .started = started_,
          .store_writable = !controller_.store_trouble(),
          .open_breakers = std::ssize(controller_.engine().open_breakers(controller_.now()))};
}

}  // namespace quoin
