#include "base/text.hpp"
#include "gpu/dcgm_metrics.hpp"
#include "gpu/polled_source.hpp"
#include "gpu/sensors.hpp"
#include "net/http_client.hpp"

namespace quoin::inline gpu {
namespace {

constexpr Duration kScrapeAgainAfterSilence = 10s;

}  // namespace

Result<std::unique_ptr<SensorSource>> dcgm_exporter_source(const std::string& url, Duration every) {
  const std::optional<HttpUrl> parts = split_url(url);
  if (!parts) return failure("{} is not a URL such as http://localhost:9400/metrics", in_quotes(url));
  // A scrape that fails gives no readings, which is never taken for idleness.
  auto scrape = [client = std::make_shared<HttpClient>(url), target = parts->path.empty() ? "/metrics" : "",
                 unanswered = std::optional<Time>()](Time now) mutable -> SensorNews {
    if (unanswered && std::chrono::abs(now - *unanswered) < kScrapeAgainAfterSilence) return {};
    const Result<HttpResponse> response = client->send({.method = "GET", .target = target});
    unanswered = response ? std::nullopt : std::optional(now);
    if (!response || response->status != HttpStatus::ok) return {};
    const auto devices = parse_dcgm_metrics(response->body, now);
    return devices ? SensorNews{.readings = whole_card_readings(*devices)} : SensorNews();
  };
  auto source = std::make_unique<PolledSource>();
  source->repeat(std::move(scrape), every);
  return source;
}

}  // namespace quoin::inline gpu
