#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/dcgm_metrics.hpp"
#include "gpu/polled_source.hpp"

namespace quoin::kube::inline telemetry {

// A whole card, whatever its MIG instances.
struct ScrapedCard {
  CardReading reading;
  int index = 0;
  std::string hostname;
  std::vector<DcgmHolder> holders;  // A pod is here once for each instance that it holds.
};

Result<std::vector<ScrapedCard>> cards_in_exporter_text(std::string_view text, Time collected);
// The answer to an instant query for DCGM's series.
Result<std::vector<ScrapedCard>> cards_in_prometheus_answer(std::string_view text, Time collected);

// Asks each source on a thread of its own, so that one that hangs holds up nothing else.
class CardScraper {
 public:
  struct Scrape {
    std::vector<ScrapedCard> cards;
    std::vector<std::string> remarks;  // For the log: a source began to fail, or recovered.
  };

  explicit CardScraper(Duration every);

  // Both throw InputError if the URL is malformed.
  void add_exporter(const std::string& url);
  void add_prometheus(const std::string& url);

  Scrape take();  // Never blocks.

 private:
  struct Results;
  using ReadCards = Result<std::vector<ScrapedCard>> (*)(std::string_view, Time);

  void add(const std::string& url, const std::string& target, ReadCards read);

  Duration every_;
  std::shared_ptr<Results> results_;
  PolledSource threads_;
};

}  // namespace quoin::kube::inline telemetry
