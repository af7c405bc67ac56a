#pragma once

#include <fmt/core.h>

#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "net/http_server.hpp"

namespace quoin {

// Serves made-up readings on loopback, in dcgm-exporter's format.
class StandInExporter {
 public:
  struct Card {
    std::string node;
    std::string in_namespace;
    std::string pod;
    int percent = 0;
    int xid = 0;
    bool frozen = false;  // Its energy counter stands still, as when DCGM hangs.
  };

  explicit StandInExporter(std::vector<Card> cards) : cards_(std::move(cards)) {}
  StandInExporter(const StandInExporter&) = delete;
  StandInExporter& operator=(const StandInExporter&) = delete;
  ~StandInExporter() { loop_.stop(); }

  [[nodiscard]] std::string url() const { return fmt::format("http://127.0.0.1:{}", listener_.port); }

  void change(int index, const Card& card) {
    const std::scoped_lock lock(mutex_);
    cards_.at(index) = card;
  }

  [[nodiscard]] int scrapes() {
    const std::scoped_lock lock(mutex_);
    return scrapes_;
  }

 private:
  HttpResponse page() {
    const std::scoped_lock lock(mutex_);
    ++scrapes_;
    std::string text;
    for (int index = 0; const Card& card : cards_) {
      const std::string labels =
          fmt::format(R"({{gpu="{0}",UUID="GPU-{0}",Hostname="{1}",namespace="{2}",pod="{3}"}})", index++,
                      card.node, card.in_namespace, card.pod);
      text += fmt::format(
          "DCGM_FI_DEV_GPU_UTIL{0} {1}\nDCGM_FI_DEV_XID_ERRORS{0} {2}\n"
          "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{0} {3}\n",
          labels, card.percent, card.xid, card.frozen ? 0 : scrapes_);
    }
    return {.body = text, .content_type = "text/plain"};
  }

  std::mutex mutex_;
  std::vector<Card> cards_;
  int scrapes_ = 0;
  EventLoop loop_;
  TcpListener listener_ =
      listen_on_tcp(loop_, {.host = "127.0.0.1"}, {},
                    serve_http(loop_, {.handle = [this](const Peer&, const HttpRequest&,
                                                        const Respond& respond) { respond(page()); }}));
  std::jthread thread_{[this] { loop_.run(); }};
};

}  // namespace quoin
