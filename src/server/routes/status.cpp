// What the server tells of itself.
#include <array>

#include "server/meter.hpp"
#include "server/routes/route.hpp"

namespace quoin {

const char* openapi_text();  // The build makes it from docs/openapi.yaml.

namespace {

Answer show_health(const Call& call) {
  return [&controller = call.server.controller](const Respond& respond) {
    // Anyone may ask, so the cause is left to the log.
    if (controller.store_trouble()) throw Refused(HttpStatus::unavailable, "the store cannot be written");
    respond({.body = "ok\n", .content_type = "text/plain"});
  };
}

Answer show_metrics(const Call& call) {
  return [&meter = call.server.meter](const Respond& respond) {
    respond({.body = render_metrics(meter.read()), .content_type = std::string(kMetricsContentType)});
  };
}

Answer show_description(const Call& /*call*/) {
  return
      [](const Respond& respond) { respond({.body = openapi_text(), .content_type = "application/yaml"}); };
}

constexpr std::array kStatusRoutes = {
    Route{"GET", "/healthz", Clearance::anyone, show_health},
    Route{"GET", "/metrics", Clearance::viewer, show_metrics},
    Route{"GET", "/v1/openapi.yaml", Clearance::anyone, show_description},
};

}  // namespace

std::span<const Route> status_routes() { return kStatusRoutes; }

}  // namespace quoin
