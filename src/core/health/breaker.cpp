#include "core/health/breaker.hpp"

#include <fmt/core.h>

#include <set>

#include "base/format.hpp"

namespace quoin {
namespace {

constexpr int kBreakerPercent = 20;

// A storm of Xids comes at once, but a bad probe takes a day to go round.
Duration breaker_window(int source) { return source == RecentGate::kByProbe ? 24h : 1h; }

bool still_counts(const State& state, const RecentGate& gate) {
  return state.now - gate.when < breaker_window(gate.source);
}

int gpus_gated_by(const State& state, int source) {
  int gpus = 0;
  for (const RecentGate& gate : state.health.history.recent_gates)
    gpus += gate.source == source && still_counts(state, gate) ? gate.gpus : 0;
  return gpus;
}

bool breaker_is_open(const State& state, int source) {
  const int gated = gpus_gated_by(state, source);
  return gated > 0 && gated * 100 >= state.health.gpus * kBreakerPercent;
}

std::string name_of_source(const State& state, int source) {
  if (source == RecentGate::kByProbe) return "probes";
  if (source >= 0) return fmt::format("Xid {}", source);
  for (const auto& [node, gates] : state.health.gates) {
    for (const Gate& gate : gates) {
      if (gate.cause == GateCause::check && source_of_check(gate.check) == source)
        return fmt::format("the check '{}'", gate.check);
    }
  }
  return "a check";
}

}  // namespace

// Sources are stored, so std::hash, which may differ between builds, will not do.
int source_of_check(std::string_view check) {
  constexpr std::uint64_t kPrime = 1'000'000'007;
  std::uint64_t hash = 0;
  for (const char letter : check) hash = (hash * 257 + static_cast<unsigned char>(letter)) % kPrime;
  return RecentGate::kByProbe - 1 - static_cast<int>(hash);
}

bool pass_breaker(State& state, int source, NodeId node, int gpus) {
  std::vector<RecentGate>& recent = state.health.history.recent_gates;
  std::erase_if(recent, [&](const RecentGate& gate) { return !still_counts(state, gate); });
  if (breaker_is_open(state, source)) return false;
  recent.push_back({state.now, source, gpus, node.value()});
  return true;
}

std::vector<std::string> describe_open_breakers(const State& state) {
  std::set<int> sources;
  for (const RecentGate& gate : state.health.history.recent_gates) sources.insert(gate.source);
  std::vector<std::string> sentences;
  for (const int source : sources) {
    if (!breaker_is_open(state, source)) continue;
    sentences.push_back(fmt::format("{} gated {} of {} GPUs within {}, and may gate no more for now",
                                    name_of_source(state, source), gpus_gated_by(state, source),
                                    state.health.gpus, describe_span(breaker_window(source))));
  }
  return sentences;
}

}  // namespace quoin
