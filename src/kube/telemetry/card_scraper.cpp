#include "kube/telemetry/card_scraper.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/text.hpp"
#include "kube/client/json_view.hpp"
#include "net/http_client.hpp"

namespace quoin::kube::inline telemetry {
namespace {

constexpr std::string_view kDcgmSeriesQuery =
    R"({__name__=~"DCGM_FI_(DEV_(GPU_UTIL|FB_USED|POWER_USAGE|BOARD_POWER|TOTAL_ENERGY|XID_ERROR))"
    R"(|PROF_(GR_ENGINE|SM_ACTIVE|SM_UTIL|PIPE_TENSOR_ACTIVE|TENSOR_UTIL|DRAM)).*"})";

void append_metric_label(std::string& line, std::string_view name, std::string_view value) {
  line.append(name).append("=\"");
  for (const char letter : value) {
    if (letter == '"' || letter == '\\' || letter == '\n') line += '\\';
    line += letter == '\n' ? 'n' : letter;
  }
  line += "\",";
}

// Rebuilds the exporter's line. A node name that Prometheus added is preferred to the exporter's host name.
std::string exporter_line_of(KubeJson series) {
  const KubeJson labels = series["metric"];
  std::string line = labels["__name__"].text() + "{";
  labels.for_each_member([&](std::string_view name, KubeJson value) {
    if (value.value().is_string()) append_metric_label(line, name, value.view());
  });
  for (const std::string_view node : {labels["node"].view(), labels["kubernetes_node"].view()}) {
    if (!node.empty()) append_metric_label(line, "Hostname", node);
  }
  const std::vector<KubeJson> sample = series["value"].items();  // Its time, and then its value.
  return fmt::format("{}}} {}\n", line, sample.size() > 1 ? sample[1].view() : "");
}

HttpUrl url_such_as(const std::string& text, std::string_view example) {
  if (std::optional<HttpUrl> url = split_url(text)) return *std::move(url);
  throw InputError(fmt::format("{} is not a URL such as {}", in_quotes(text), example));
}

}  // namespace

Result<std::vector<ScrapedCard>> cards_in_exporter_text(std::string_view text, Time collected) {
  return parse_dcgm_metrics(text, collected).map([](const std::vector<DcgmDevice>& devices) {
    std::vector<ScrapedCard> cards;
    for (CardReading& reading : whole_card_readings(devices)) {
      ScrapedCard& card = cards.emplace_back(ScrapedCard{.reading = std::move(reading)});
      for (const DcgmDevice& device : devices) {
        if (device.reading.uuid != card.reading.uuid) continue;
        card.index = device.index.value_or(0);
        card.hostname = device.hostname;
        card.holders.insert(card.holders.end(), device.holders.begin(), device.holders.end());
      }
    }
    return cards;
  });
}

Result<std::vector<ScrapedCard>> cards_in_prometheus_answer(std::string_view text, Time collected) {
  const boost::json::value answer = parse_reply(text);
  const KubeJson result = KubeJson(answer)["data"]["result"];
  if (!result.is_array()) return failure("its answer is not the result of a query");
  // Card by card, since the exporter's reader is made for one machine's worth.
  std::map<std::string_view, std::string> lines_by_card;
  for (const KubeJson series : result.items()) {
    const std::string_view uuid = std::max(series["metric"]["UUID"].view(), series["metric"]["uuid"].view());
    if (!uuid.empty()) lines_by_card[uuid] += exporter_line_of(series);
  }
  std::vector<ScrapedCard> cards;
  for (const auto& [uuid, lines] : lines_by_card) {
    auto card = cards_in_exporter_text(lines, collected);
    if (!card) return failure("the series of {}: {}", in_quotes(uuid), card.error());
    std::ranges::move(*card, std::back_inserter(cards));
  }
  return cards;
}

struct CardScraper::Results {
  void put(const std::string& source, Result<std::vector<ScrapedCard>> scraped) {
    if (scraped && scraped->empty()) scraped = failure("it tells of no GPU");
    const std::string trouble = scraped ? "" : scraped.error();
    const std::scoped_lock lock(mutex);
    if (std::exchange(troubles[source], trouble) != trouble) {
      remarks.push_back(scraped ? fmt::format("{} gives readings again", source)
                                : fmt::format("{} gives no readings: {}", source, trouble));
    }
    if (scraped) latest[source] = *std::move(scraped);
  }

  std::mutex mutex;
  std::map<std::string, std::vector<ScrapedCard>> latest;  // By source, like `troubles`.
  std::map<std::string, std::string> troubles;
  std::vector<std::string> remarks;
};

CardScraper::CardScraper(Duration every) : every_(every), results_(std::make_shared<Results>()) {}

void CardScraper::add_exporter(const std::string& url) {
  const bool has_path = !url_such_as(url, "http://10.0.0.7:9400/metrics").path.empty();
  add(url, has_path ? "" : "/metrics", cards_in_exporter_text);
}

void CardScraper::add_prometheus(const std::string& url) {
  url_such_as(url, "http://prometheus.monitoring:9090");
  add(url, "/api/v1/query?query=" + percent_encode(kDcgmSeriesQuery), cards_in_prometheus_answer);
}

void CardScraper::add(const std::string& url, const std::string& target, ReadCards read) {
  const auto scrape = [client = std::make_shared<HttpClient>(url), target,
                       read](Time now) -> Result<std::vector<ScrapedCard>> {
    const Result<HttpResponse> response = client->send({.method = "GET", .target = target});
    if (!response) return tl::unexpected(response.error());
    if (response->status != HttpStatus::ok)
      return failure("it answers with status {}", static_cast<int>(response->status));
    return read(response->body, now);
  };
  threads_.repeat(
      [results = results_, source = split_url(url).value().text(), scrape](Time now) {
        results->put(source, scrape(now));
        return SensorNews();
      },
      every_);
}

CardScraper::Scrape CardScraper::take() {
  const std::scoped_lock lock(results_->mutex);
  Scrape scrape{.remarks = std::exchange(results_->remarks, {})};
  for (auto& [source, cards] : results_->latest) std::ranges::move(cards, std::back_inserter(scrape.cards));
  results_->latest.clear();
  return scrape;
}

}  // namespace quoin::kube::inline telemetry
