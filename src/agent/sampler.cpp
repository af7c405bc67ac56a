#include "agent/sampler.hpp"

#include <algorithm>

namespace quoin::agent {
namespace {

// The first rounds come sooner, since a real card is not handed out until it has been read.
constexpr Duration kFirstSamplingPause = 25ms;

}  // namespace

Sampler::Sampler(EventLoop& loop, const Machine& machine, std::unique_ptr<SensorSource> source)
    : loop_(loop),
      source_(std::move(source)),
      every_(machine.sampling.every),
      pause_(kFirstSamplingPause),
      next_round_(loop.after(pause_, [this] { take_round(); })) {
  for (const LocalNode& node : machine.nodes) {
    for (int device = 0; device < std::ssize(node.gpus); ++device)
      places_.emplace(node.gpus[device].uuid, Place{&node, device});
  }
}

void Sampler::pass_on(const SensorNews& news) const {
  const auto tell = [&](const std::string& uuid, auto handler, const auto& what) {
    const auto place = places_.find(uuid);
    if (place == places_.end()) return;
    for (const Observer& observer : observers_) {
      if (observer.*handler) (observer.*handler)(*place->second.node, place->second.device, what);
    }
  };
  for (const CardReading& reading : news.readings) tell(reading.uuid, &Observer::on_reading, reading);
  for (const CardXid& raised : news.xids) tell(raised.uuid, &Observer::on_xid, raised.xid);
}

void Sampler::take_round() {
  pause_ = std::min(pause_ * 2, every_);
  next_round_ = loop_.after(pause_, [this] { take_round(); });
  if (source_) pass_on(source_->take_news());
  for (const Observer& observer : observers_) {
    if (observer.after_round) observer.after_round();
  }
}

}  // namespace quoin::agent
