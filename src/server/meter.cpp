#include "server/meter.hpp"

#include <array>

#include "server/queries.hpp"

namespace quoin {

Meter::Meter(Controller& controller) : controller_(controller), started_(controller.now()) {
  static constexpr std::array kNoticeNames = {"started", "ended", "evicted", "warning", "doubt"};
  // A counter that appears only at its first event would hide that event from a rate.
  for (const char* name : kNoticeNames) job_events_[name] = 0;
  controller.on_notice([this](const JobNotice& notice) {
    ++job_events_[kNoticeNames.at(static_cast<std::size_t>(notice.kind))];
  });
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
