#pragma once

#include "live/live_server.hpp"

namespace quoin {

// Sets the clocks of the daemons that are started with its variables, and not the machine's.
class WrongClock {
 public:
  WrongClock() { set(0s); }

  [[nodiscard]] Words variables() const {
    return {"LD_PRELOAD=" + (Path(quoin_binary()).parent_path() / "stand-in/libstand_in_clock.so").string(),
            "STAND_IN_CLOCK=" + dir_.path("clock"), "ASAN_OPTIONS=verify_asan_link_order=0"};
  }

  // `passed` moves the uptime as well, as if that much time had gone by.
  void set(std::chrono::seconds wrong_by, std::chrono::seconds passed = 0s) const {
    replace_file(dir_.path("clock"), fmt::format("{} {}", (wrong_by + passed).count(), passed.count()));
  }

 private:
  TempDir dir_;
};

}  // namespace quoin
