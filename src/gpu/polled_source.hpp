#pragma once

#include <functional>
#include <memory>

#include "gpu/sensors.hpp"

namespace quoin::inline gpu {

// A source made of polls, each repeated on a thread of its own. One that hangs holds up no other, and is left
// behind when the source is destroyed, so a poll must own all that it uses.
class PolledSource final : public SensorSource {
 public:
  using Poll = std::function<SensorNews(Time now)>;

  PolledSource();
  PolledSource(const PolledSource&) = delete;
  PolledSource& operator=(const PolledSource&) = delete;
  ~PolledSource() override;

  void repeat(Poll poll, Duration every);

  SensorNews take_news() override;

 private:
  struct Inbox;

  std::shared_ptr<Inbox> inbox_;
};

}  // namespace quoin::inline gpu
