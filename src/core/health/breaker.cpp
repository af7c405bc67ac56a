#include "core/health/breaker.hpp"

#include <fmt/core.h>

#include <set>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline health {
namespace {

// A storm of Xids comes at once, but a bad probe takes a day to go round.
Duration breaker_window(int source) { return source == RecentGate::kByProbe ? 24h : 1h; }

bool still_counts(const RecentGate& gate, Time now) { return now - gate.when < breaker_window(gate.source); }

int gpus_gated_by(const Cards& cards, Time now, int source) {
  int gpus = 0;
  for (const RecentGate& gate : cards.history().recent_gates)
    gpus += gate.source == source && still_counts(gate, now) ? gate.gpus : 0;
  return gpus;
}

bool is_too_many(const Cards& cards, int gated) {
  return gated > 0 && gated * 100 >= cards.count() * cost::kBreakerPercent;
}

}  // namespace

// Sources are stored, so std::hash, which may differ between builds, will not do.
int source_of_check(std::string_view check) {
  constexpr std::uint64_t kPrime = 1'000'000'007;
  std::uint64_t hash = 0;
  for (const char letter : check) hash = (hash * 257 + static_cast<unsigned char>(letter)) % kPrime;
  return RecentGate::kByProbe - 1 - static_cast<int>(hash);
}

bool pass_breaker(Cards& cards, Time now, int source, NodeId node, int gpus) {
  std::vector<RecentGate>& recent = cards.history().recent_gates;
  std::erase_if(recent, [&](const RecentGate& gate) { return !still_counts(gate, now); });
  if (is_too_many(cards, gpus_gated_by(cards, now, source))) return false;
  recent.push_back({now, source, gpus, node.value()});
  return true;
}

std::map<int, OpenBreaker> find_open_breakers(const Cards& cards, Time now) {
  std::map<int, OpenBreaker> open;
  for (const auto& [when, source, gpus, node] : cards.history().recent_gates) {
    const int gated = open.contains(source) ? 0 : gpus_gated_by(cards, now, source);
    if (!is_too_many(cards, gated)) continue;
    const GateCause cause = source >= 0                      ? GateCause::xid
                            : source == RecentGate::kByProbe ? GateCause::slow
                                                             : GateCause::check;
    open[source] = {cause, std::max(source, 0), "", gated, cards.count(), breaker_window(source)};
  }
  return open;
}

}  // namespace quoin::core::inline health
