#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "live/driver.hpp"
#include "live/router.hpp"

namespace quoin::inline live {

// The read-only part of the HTTP API, which every live driver serves.
class StatusApi {
 public:
  // `features` names the routes under /v1/jobs/ID that the dashboard may use.
  StatusApi(LiveDriver* driver, std::vector<std::string> features)
      : driver_(driver), features_(std::move(features)) {}

  // A standby or a shadow has no driver.
  void attach(LiveDriver& driver) { driver_ = &driver; }
  [[nodiscard]] LiveDriver& driver() const;  // Throws Refused if there is none.

  [[nodiscard]] bool is_healthy() const { return driver_ == nullptr || !driver_->store_trouble(); }
  [[nodiscard]] std::string metrics() const;
  // As JSON, made at most once a second however many people watch.
  [[nodiscard]] const std::string& overview();

 private:
  LiveDriver* driver_;
  std::vector<std::string> features_;
  Time started_ = wall_clock_now();
  std::string overview_;
  std::chrono::steady_clock::time_point overview_stale_at_;
};

const std::vector<BasicRoute<ApiCall>>& status_routes();

}  // namespace quoin::inline live
