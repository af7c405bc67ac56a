#include "kube/telemetry/gpu_feed.hpp"

#include <boost/json/parse.hpp>
#include <gmock/gmock.h>

#include "kube/telemetry/card_scraper.hpp"
#include "kube_harness/stand_in_exporter.hpp"

namespace quoin::kube {
namespace {

// One node, n1, with the pod ml/train on two of its GPUs.
class GpuFeedTest : public testing::Test {
 protected:
  using Card = StandInExporter::Card;

  static Card held(int percent) { return {"n1", "ml", "train", percent}; }

  void start(std::vector<Card> cards) {
    put("/api/v1/nodes",
        R"({"metadata":{"name":"n1","uid":"n"},"status":{"allocatable":{"nvidia.com/gpu":"8"}}})");
    put("/api/v1/pods",
        R"({"metadata":{"name":"train","namespace":"ml","uid":"u"},"status":{"phase":"Running"},
        "spec":{"nodeName":"n1","containers":[{"resources":{"requests":{"nvidia.com/gpu":"2"}}}]}})");
    std::ignore = cache_.take_changes();
    exporter.emplace(std::move(cards));
    feed_.emplace(loop_, cache_,
                  GpuFeed::Options{.exporters = {exporter->url()}, .every = 10ms, .stale_after = 500ms});
    feed_->on_use([this](const GpuFeed::PodUse& use) { uses.push_back(use); });
    feed_->on_xid([this](const GpuFeed::NodeXid& xid) { xids.push_back(xid); });
  }

  // Takes each step once the one before it has returned true.
  void run(std::vector<std::function<bool()>> steps) {
    const Subscription patience = loop_.after(30s, [] { throw std::runtime_error("a step never held"); });
    Subscription timer;
    const std::function<void()> look = [&] {
      if (steps.front()()) steps.erase(steps.begin());
      if (steps.empty()) return loop_.stop();
      timer = loop_.after(5ms, look);
    };
    loop_.post(look);
    loop_.run();
  }

  std::optional<StandInExporter> exporter;
  std::vector<GpuFeed::PodUse> uses;
  std::vector<GpuFeed::NodeXid> xids;

 private:
  void put(std::string_view path, std::string_view object) {
    for (const KubeWatch& watch : cache_.watches()) {
      if (watch.path.starts_with(path)) watch.put(boost::json::parse(object).as_object());
    }
  }

  EventLoop loop_;
  Cache cache_{{.on_change = [] {}}};
  std::optional<GpuFeed> feed_;
};

TEST_F(GpuFeedTest, APodIsAsBusyAsItsBusiestCard) {
  start({held(40), held(0)});

  run({[&] { return !uses.empty(); }});

  EXPECT_EQ(uses[0].uid, "u");
  EXPECT_EQ(uses[0].reading.value().level, MilliGpus(400));
  EXPECT_DOUBLE_EQ(uses[0].gpus_used, 0.4);
  EXPECT_EQ(uses[0].signal, "utilization");
}

TEST_F(GpuFeedTest, AnIdlePodIsUnknownOnceACardFreezes) {
  start({held(0), held(0)});

  run({[&] { return !uses.empty(); },
       [&] {
         exporter->change(1, {"n1", "ml", "train", 0, 0, true});
         return !uses.back().reading;
       }});

  EXPECT_EQ(uses[0].reading.value().level, MilliGpus());
}

TEST_F(GpuFeedTest, APodWithACardThatGoesUnmentionedIsNeverIdle) {
  start({held(0)});

  run({[&] { return exporter->scrapes() > 20; }});

  EXPECT_THAT(uses, testing::IsEmpty());
}

TEST_F(GpuFeedTest, OnlyANewXidIsRaised) {
  start({held(0), held(0), {.node = "n1", .xid = 48}, {.node = "n1"}});

  run({[&] { return !uses.empty(); },
       [&] {
         exporter->change(3, {.node = "n1", .xid = 79});
         return !xids.empty();
       },
       [&, seen = std::optional<int>()]() mutable {
         if (!seen) seen = exporter->scrapes();
         return exporter->scrapes() > *seen + 5;
       }});

  EXPECT_THAT(xids, testing::ElementsAre(testing::FieldsAre("n1", 3, 79)));
}

TEST(CardScraper, ReadsPrometheusAnswers) {
  const auto cards =
      cards_in_prometheus_answer(R"({"status":"success","data":{"resultType":"vector","result":[
      {"metric":{"__name__":"DCGM_FI_DEV_GPU_UTIL","UUID":"a","gpu":"5","Hostname":"dcgm-x7","node":"n1",
       "modelName":"a \"card\"","namespace":"gpu","pod":"dcgm-x7","exported_namespace":"ml","exported_pod":"train"},
       "value":[1700000000.5,"75"]},
      {"metric":{"__name__":"DCGM_FI_DEV_GPU_UTIL","UUID":"b"},"value":[1700000000.5,"NaN"]},
      {"metric":{"__name__":"DCGM_FI_DEV_GPU_UTIL"},"value":[1700000000.5,"1"]}, 7]}})",
                                 Time());

  ASSERT_EQ(cards.value().size(), 2);
  EXPECT_EQ(cards->at(0).reading.utilization, 0.75);
  EXPECT_EQ(cards->at(0).index, 5);
  EXPECT_EQ(cards->at(0).hostname, "n1");
  EXPECT_THAT(cards->at(0).holders, testing::ElementsAre(DcgmHolder{"ml", "train"}));
  EXPECT_EQ(cards->at(1).reading.utilization, std::nullopt);
}

TEST(CardScraper, RefusesWhatIsNoAnswer) {
  for (const char* text : {"", "<html>", R"({"status":"error"})", R"({"data":{"result":3}})",
                           R"({"data":{"result":[{"metric":{"__name__":"DCGM_FI_X","UUID":"a"}}]}})"}) {
    EXPECT_FALSE(cards_in_prometheus_answer(text, Time())) << text;
  }
  EXPECT_THROW(CardScraper(1s).add_prometheus("prometheus:9090"), InputError);
}

}  // namespace
}  // namespace quoin::kube
