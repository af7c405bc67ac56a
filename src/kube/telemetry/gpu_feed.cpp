#include "kube/telemetry/gpu_feed.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "core/telemetry/telemetry_filter.hpp"
#include "gpu/sensors.hpp"
#include "kube/telemetry/card_scraper.hpp"
#include "model/power.hpp"

namespace quoin::kube::inline telemetry {
namespace {

constexpr Duration kCollectEvery = 1s;
constexpr Duration kCardForgottenAfter = 1h;

}  // namespace

struct GpuFeed::Parts {
  struct KnownCard {
    ScrapedCard latest;
    std::string node;  // Empty until something shows it.
  };
  struct Followed {
    core::SampledPod key;  // The filter knows pods by number.
    std::vector<std::string> cards;
    int gpus = 0;  // That it asked for.
    std::optional<Reading> reading;
  };

  void collect() {
    const Time now = reading_time();
    CardScraper::Scrape fresh = scraper.take();
    for (const std::string& remark : fresh.remarks) options.log(remark);
    for (ScrapedCard& card : fresh.cards) take_in(std::move(card));
    const bool whole_round = std::chrono::abs(now - last_round) >= options.every;
    if (whole_round) last_round = now;
    if (whole_round || !fresh.cards.empty()) {
      follow_holders(now);
      tell_uses(now, whole_round);
    }
    timer = loop.after(std::min(options.every, kCollectEvery), [this] { collect(); });
  }

  [[nodiscard]] const KubePod* pod_of(const DcgmHolder& holder) const {
    const KubePod* pod = cache.pod_named(holder.kubernetes_namespace, holder.pod);
    return pod != nullptr && !pod->node.empty() && !pod->is_over() ? pod : nullptr;
  }

  [[nodiscard]] std::string node_of(const ScrapedCard& card) const {
    if (cache.node(card.hostname) != nullptr) return card.hostname;
    for (const DcgmHolder& holder : card.holders) {
      if (const KubePod* pod = pod_of(holder)) return pod->node;
    }
    return "";
  }

  // The exporter repeats a card's last Xid, however old, so only a change is news.
  void take_in(ScrapedCard card) {
    filter.add(sample_of(card.reading));
    const auto [entry, first] = cards.try_emplace(card.reading.uuid);
    KnownCard& known = entry->second;
    if (std::string node = node_of(card); !node.empty()) known.node = std::move(node);
    const int xid = card.reading.condition.last_xid.value_or(0);
    const bool is_new = !first && xid != 0 && xid != known.latest.reading.condition.last_xid;
    known.latest = std::move(card);
    if (!is_new) return;
    if (known.node.empty()) {
      return options.log(
          fmt::format("Xid {} on {}, which is not a node's name: give dcgm-exporter its NODE_NAME", xid,
                      in_quotes(known.latest.hostname)));
    }
    for (const auto& observer : xid_observers) observer({known.node, known.latest.index, xid});
  }

  void follow_holders(Time now) {
    std::erase_if(cards, [&](const auto& card) {
      return now - card.second.latest.reading.collected > kCardForgottenAfter;
    });
    std::map<std::string, std::vector<std::string>> held;  // Cards, by their pod's uid.
    for (const auto& [uuid, card] : cards) {
      for (const DcgmHolder& holder : card.latest.holders) {
        const KubePod* pod = pod_of(holder);
        if (pod != nullptr && pod->node == card.node) held[pod->uid].push_back(uuid);
      }
    }
    std::erase_if(followed, [&](const auto& entry) {
      const auto& [uid, pod] = entry;
      if (const auto still = held.find(uid); still != held.end() && still->second == pod.cards) return false;
      filter.forget(pod.key);
      if (pod.reading) tell({.uid = uid});
      return true;
    });
    for (auto& [uid, its_cards] : held) {
      if (!followed.contains(uid)) follow(now, *cache.pod(uid), std::move(its_cards));
    }
  }

  void follow(Time now, const KubePod& pod, std::vector<std::string> its_cards) {
    const KubeNode* node = cache.node(pod.node);
    if (node == nullptr) return;
    Followed one{.key = {.job = JobId(++pods_followed)},
                 .cards = std::move(its_cards),
                 .gpus = cache.plan_of(pod).shape.devices()};
    // A pod with no GPUs is the exporter itself, as Prometheus labels it. A pod with cards that have no
    // readings is not judged, since it may be busy on those.
    if (one.gpus > 0 && std::ssize(one.cards) >= one.gpus) {
      std::vector<core::TelemetryFilter::HeldGpu> gpus;
      gpus.reserve(one.cards.size());
      for (const std::string& uuid : one.cards) gpus.push_back({uuid, known_gpu_watts(node->spec)});
      filter.watch(now, one.key, std::move(gpus));
    }
    followed.emplace(pod.uid, std::move(one));
  }

  void tell_uses(Time now, bool even_unchanged) {
    std::map<JobId, std::optional<Reading>> changes;
    for (PodMeasured& change : filter.changes(now)) changes.emplace(change.job, std::move(change.reading));
    for (auto& [uid, pod] : followed) {
      if (const auto change = changes.find(pod.key.job); change != changes.end()) {
        pod.reading = change->second;
      } else if (!even_unchanged || !pod.reading) {
        continue;
      }
      PodUse use{.uid = uid, .reading = pod.reading, .gpus = pod.gpus};
      if (const auto load = filter.gpu_use(now, pod.key)) {
        use.signal = load->signal;
        use.gpus_used = std::min<double>(load->gpus, pod.gpus);
      }
      tell(use);
    }
  }

  void tell(const PodUse& use) const {
    for (const auto& observer : use_observers) observer(use);
  }

  EventLoop& loop;
  const Cache& cache;
  Options options;
  CardScraper scraper{options.every};
  core::TelemetryFilter filter{options.stale_after};
  std::map<std::string, KnownCard> cards;    // By UUID.
  std::map<std::string, Followed> followed;  // By uid.
  std::size_t pods_followed = 0;
  Time last_round;
  std::vector<std::function<void(const PodUse&)>> use_observers;
  std::vector<std::function<void(const NodeXid&)>> xid_observers;
  Subscription timer;
};

GpuFeed::GpuFeed(EventLoop& loop, const Cache& cache, Options options)
    : parts_(new Parts{loop, cache, std::move(options)}) {
  const Options& given = parts_->options;
  for (const std::string& url : given.exporters) parts_->scraper.add_exporter(url);
  if (given.prometheus) parts_->scraper.add_prometheus(*given.prometheus);
  if (!given.exporters.empty() || given.prometheus)
    parts_->timer = loop.after(0s, [this] { parts_->collect(); });
}

GpuFeed::~GpuFeed() = default;

void GpuFeed::on_use(std::function<void(const PodUse&)> observer) {
  parts_->use_observers.push_back(std::move(observer));
}

void GpuFeed::on_xid(std::function<void(const NodeXid&)> observer) {
  parts_->xid_observers.push_back(std::move(observer));
}

}  // namespace quoin::kube::inline telemetry
