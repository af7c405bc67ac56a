#include "kube/telemetry/card_scraper.hpp"

#include <boost/json/parse.hpp>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/text.hpp"
#include "net/http_client.hpp"

namespace quoin {
namespace {

constexpr std::string_view kDcgmSeriesQuery =
    R"({__name__=~"DCGM_FI_(DEV_(GPU_UTIL|FB_USED|POWER_USAGE|BOARD_POWER|TOTAL_ENERGY|XID_ERROR))"
    R"(|PROF_(GR_ENGINE|SM_ACTIVE|SM_UTIL|PIPE_TENSOR_ACTIVE|TENSOR_UTIL|DRAM)).*"})";

std::string_view json_text_at(const boost::json::value& value, std::string_view pointer) {
  boost::system::error_code absent;
  const boost::json::value* found = value.find_pointer(pointer, absent);
  return found != nullptr && found->is_string() ? std::string_view(found->get_string()) : "";
}

void append_metric_label(std::string& line, std::string_view name, std::string_view value) {
  line.append(name).append("=\"");
  for (const char letter : value) {
    if (letter == '"' || letter == '\\' || letter == '\n') line += '\\';
    line += letter == '\n' ? 'n' : letter;
  }
  line += "\",";
}

// Rebuilds the exporter's line. A node name that Prometheus added is preferred to the exporter's host name.
std::string exporter_line_of(const boost::json::value& series) {
  std::string line = std::string(json_text_at(series, "/metric/__name__")) + "{";
  for (const auto& label : series.at("metric").as_object()) {
    if (label.value().is_string()) append_metric_label(line, label.key(), label.value().get_string());
  }
  for (const std::string_view pointer : {"/metric/node", "/metric/kubernetes_node"}) {
    if (const auto node = json_text_at(series, pointer); !node.empty())
      append_metric_label(line, "Hostname", node);
  }
  return fmt::format("{}}} {}\n", line, json_text_at(series, "/value/1"));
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
  boost::system::error_code broken;
  const boost::json::value answer = boost::json::parse(text, broken);
  const boost::json::value* result = answer.find_pointer("/data/result", broken);
  if (result == nullptr || !result->is_array()) return failure("its answer is not the result of a query");
  // Card by card, since the exporter's reader is made for one machine's worth.
  std::map<std::string_view, std::string> lines_by_card;
  for (const boost::json::value& series : result->get_array()) {
    const std::string_view uuid =
        std::max(json_text_at(series, "/metric/UUID"), json_text_at(series, "/metric/uuid"));
    if (!uuid.empty() && series.is_object() && series.at("metric").is_object())
      lines_by_card[uuid] += exporter_line_of(series);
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
  Scrape collect{.remarks = std::exchange(results_->remarks, {})};
  for (auto& [source, cards] : results_->latest) std::ranges::move(cards, std::back_inserter(collect.cards));
  results_->latest.clear();
  return collect;
}

}  // namespace quoin
