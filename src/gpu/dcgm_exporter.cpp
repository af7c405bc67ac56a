#include "base/text.hpp"
#include "gpu/dcgm_metrics.hpp"
#include "gpu/polled_source.hpp"
#include "gpu/sources.hpp"
#include "net/http_client.hpp"

namespace quoin::inline gpu {
namespace {

constexpr Duration kScrapeAgainAfterSilence = 10s;

class DcgmScraper {
 public:
  DcgmScraper(const std::string& url, std::string target) : client_(url), target_(std::move(target)) {}

  // A scrape that fails gives no readings, which is never taken for idleness.
  SensorNews poll(Time now) {
    if (unanswered_ && std::chrono::abs(now - *unanswered_) < kScrapeAgainAfterSilence) return {};
    const Result<HttpResponse> response = client_.send({.method = "GET", .target = target_});
    unanswered_ = response ? std::nullopt : std::optional(now);
    if (!response || response->status != HttpStatus::ok) return {};
    return {.readings = parse_dcgm_metrics(response->body, now)
                            .map(whole_card_readings)
                            .value_or(std::vector<CardReading>())};
  }

 private:
  HttpClient client_;
  std::string target_;
  std::optional<Time> unanswered_;
};

}  // namespace

Result<std::unique_ptr<SensorSource>> dcgm_exporter_source(const std::string& url, Duration every) {
  const std::optional<HttpUrl> parts = split_url(url);
  if (!parts) return failure("{} is not a URL such as http://localhost:9400/metrics", in_quotes(url));
  const auto scraper = std::make_shared<DcgmScraper>(url, parts->path.empty() ? "/metrics" : "");
  auto source = std::make_unique<PolledSource>("dcgm-exporter");
  source->repeat([scraper](Time now) { return scraper->poll(now); }, every);
  return source;
}

}  // namespace quoin::inline gpu
