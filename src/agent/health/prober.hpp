#pragma once

#include <functional>
#include <map>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/health/background_task.hpp"
#include "agent/machine.hpp"
#include "api/health_protocol.hpp"
#include "base/time.hpp"
#include "gpu/dcgm_diag.hpp"
#include "gpu/probe.hpp"

namespace quoin::agent::inline health {

// Runs `quoin probe` on one card, and blocks. A child that dies or is late is inconclusive.
ProbeReport probe_in_child(const std::string& uuid, Duration timeout, const std::stop_token& stop = {});

// Runs the probes that the server orders, and always reports a result. Cards that are ordered together are
// probed in one round, because their speeds are compared and only one dcgmi can run at a time.
class Prober {
 public:
  struct Outputs {
    std::function<bool(const Gpu&)> is_in_use;
    std::function<void(HealthNote)> post;
  };

  Prober(EventLoop& loop, const Machine& machine, Outputs outputs)
      : loop_(loop), machine_(machine), outputs_(std::move(outputs)) {}

  // Returns once the probes that are no longer ordered have ended.
  void obey(const std::vector<ProbeOrder>& orders);

 private:
  struct Card {
    ProbeOrder order;
    Gpu gpu;
    ProbeReport report;
  };
  struct Outcome {
    std::vector<Card> cards;
    std::optional<Result<DiagReport>> diagnosis;
  };
  using Round = std::vector<ProbeOrder>;

  static Outcome probe(std::vector<Card> cards, std::optional<int> diag_level, const std::stop_token& stop);
  void start(const Round& orders);
  void judge(Outcome outcome);
  void judge_diagnosis(const ProbeOrder& order, const Result<DiagReport>& diagnosis) const;
  void answer(const ProbeOrder& order, const ProbeReport& report) const;

  EventLoop& loop_;
  const Machine& machine_;
  Outputs outputs_;
  std::set<ProbeOrder> ordered_;
  std::map<Round, BackgroundTask<Outcome>> rounds_;
  SpeedJudge speeds_;
};

}  // namespace quoin::agent::inline health
