#include <gmock/gmock.h>

#include "config/cluster_file.hpp"
#include "kube/shadow/recorder.hpp"
#include "kube_harness/stand_in_exporter.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"
#include "workload/trace_file.hpp"

namespace quoin::kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Time kShadowMorning(1'704'067'200s);

std::string minute_as_stamp(int minute) { return fmt::format("2024-01-01T00:{:02}:00Z", minute); }

RecordedRun run_in_minutes(int start, int end) {
  return {kShadowMorning + 1min * start, kShadowMorning + 1min * end};
}

// Another scheduler's pod, which was created at minute 0.
struct StrangersPod {
  std::string name;
  int gpus = 4;
  std::string node = "gpu1";
  int bound = 1;
  std::optional<int> ended;
  json::object labels;

  [[nodiscard]] json::object as_json() const {
    const json::object amounts = {{"nvidia.com/gpu", std::to_string(gpus)}, {"cpu", "2"}, {"memory", "8Gi"}};
    const json::object container = {{"name", "main"}, {"resources", json::object{{"requests", amounts}}}};
    const json::object scheduled = {
        {"type", "PodScheduled"}, {"status", "True"}, {"lastTransitionTime", minute_as_stamp(bound)}};
    json::object status = {{"phase", ended ? "Succeeded" : "Running"},
                           {"conditions", json::array{scheduled}}};
    if (ended) {
      status["containerStatuses"] =
          parse_json(fmt::format(R"([{{"name": "main", "state": {{"terminated": {{"finishedAt": "{}"}}}}}}])",
                                 minute_as_stamp(*ended)));
    }
    return {{"metadata", json::object{{"name", name},
                                      {"namespace", "lab"},
                                      {"uid", name},
                                      {"labels", labels},
                                      {"creationTimestamp", minute_as_stamp(0)}}},
            {"spec", json::object{{"schedulerName", "default-scheduler"},
                                  {"nodeName", node},
                                  {"containers", json::array{container}}}},
            {"status", status}};
  }
};

// One life of the process.
class ShadowProcess {
 public:
  explicit ShadowProcess(const TempDir& dir, std::vector<std::string> exporters = {})
      : feed_(loop_, cache_, {.exporters = std::move(exporters), .every = 20ms}),
        recorder_(loop_, cache_, feed_, racked(), dir.root(), {}, [this] { return now_; }) {
    add_node("gpu1", 8, "research");
    add_node("gpu2", 8, "research");
    add_node("cpu1", 0, "research");
    add_node("other", 8, "serving");
  }

  void put(const StrangersPod& pod) { watch_of("/pods").put(pod.as_json()); }
  void erase_pod(const std::string& uid) { watch_of("/pods").erase(uid); }
  void erase_node(const std::string& uid) { watch_of("/nodes").erase(uid); }
  void note_at(int minute) {
    now_ = kShadowMorning + 1min * minute;
    recorder_.note(cache_.take_changes());
  }
  void flush_at(int minute) {
    note_at(minute);
    recorder_.flush();
  }
  void await_reading() {
    feed_.on_use([this](const GpuFeed::PodUse&) { loop_.stop(); });
    const Subscription deadline = loop_.after(30s, [this] { loop_.stop(); });
    loop_.run();
  }

 private:
  static Cluster racked() { return {.rules = {.levels = {{"example.com/rack"}}}}; }

  KubeWatch& watch_of(std::string_view kind) {
    return *std::ranges::find_if(watches_, [&](const KubeWatch& watch) {
      return watch.path.substr(0, watch.path.find('?')).ends_with(kind);
    });
  }

  void add_node(const std::string& name, int gpus, const std::string& pool) {
    const json::object labels = {{"pool", pool},
                                 {"nvidia.com/gpu.product", "H100"},
                                 {"example.com/rack", "r1"},
                                 {"kubernetes.io/hostname", name}};
    const json::object allocatable = {
        {"nvidia.com/gpu", std::to_string(gpus)}, {"cpu", "64"}, {"memory", "512Gi"}, {"pods", "110"}};
    watch_of("/nodes").put({{"metadata", json::object{{"name", name}, {"uid", name}, {"labels", labels}}},
                            {"spec", json::object{}},
                            {"status", json::object{{"allocatable", allocatable}}}});
  }

  Time now_ = kShadowMorning;
  EventLoop loop_;
  Cache cache_{{.node_selector = "pool=research", .cluster = racked(), .on_change = [] {}}};
  std::vector<KubeWatch> watches_ = cache_.watches();
  GpuFeed feed_;
  ShadowRecorder recorder_;
};

class ShadowRecord : public testing::Test {
 protected:
  [[nodiscard]] std::vector<TraceJob> jobs() const { return read_trace(dir_.path("jobs.csv"), {}).jobs; }
  [[nodiscard]] std::map<std::string, RecordedRun> runs() const {
    std::map<std::string, RecordedRun> by_id;
    for (const TraceJob& job : jobs()) EXPECT_TRUE(by_id.emplace(job.id, job.recorded.at(0)).second);
    return by_id;
  }
  [[nodiscard]] std::string refusal() const {
    return input_error_of([&] { const ShadowProcess process(dir_); });
  }

  TempDir dir_;
};

TEST_F(ShadowRecord, AGangIsOneJobAndOnlyManagedGpuPodsCount) {
  const json::object gang = {{"pod-group.scheduling.sigs.k8s.io/name", "train"},
                             {"pod-group.scheduling.sigs.k8s.io/min-available", "2"}};
  ShadowProcess process(dir_);
  process.put({.name = "a", .labels = gang});
  process.put({.name = "no-gpus", .gpus = 0});
  process.put({.name = "unmanaged", .node = "other"});
  process.put({.name = "unbound", .node = ""});
  process.note_at(1);
  process.put({.name = "b", .node = "gpu2", .bound = 3, .labels = gang});
  process.note_at(3);
  process.put({.name = "a", .ended = 13, .labels = gang});
  process.put({.name = "b", .node = "gpu2", .bound = 3, .ended = 13, .labels = gang});
  process.flush_at(20);

  ASSERT_EQ(jobs().size(), 1);
  const TraceJob job = jobs().front();
  EXPECT_EQ(job.submit, kShadowMorning);
  EXPECT_THAT(job.request->gpu_models, ElementsAre("H100"));
  EXPECT_THAT(job.recorded, ElementsAre(run_in_minutes(3, 13)));
  EXPECT_THAT(
      job.request->groups,
      ElementsAre(PodGroup{{.gpus = whole_gpus(4), .cpus = whole_cpus(2), .memory = gibibytes(8)}, 2, 2}));
}

TEST_F(ShadowRecord, TheClusterFileHasTheManagedGpuNodesAtTheirMost) {
  ShadowProcess(dir_).flush_at(1);
  ShadowProcess second(dir_);
  second.erase_node("gpu2");
  second.flush_at(2);
  const Cluster cluster = load_cluster(dir_.path("cluster.yaml"));
  ASSERT_EQ(cluster.nodes.size(), 2);
  EXPECT_EQ(cluster.nodes[1], (NodeSpec{.name = "gpu2",
                                        .gpus = 8,
                                        .gpu_model = "H100",
                                        .cpus = whole_cpus(64),
                                        .memory = gibibytes(512),
                                        .labels = {{"example.com/rack", "r1"}}}));
}

TEST_F(ShadowRecord, ARunningJobGrowsUntilItIsDeletedAndIsThenForgotten) {
  ShadowProcess process(dir_);
  process.put({.name = "notebook"});
  process.flush_at(5);
  EXPECT_EQ(runs().at("notebook"), run_in_minutes(1, 5));
  process.erase_pod("notebook");
  process.note_at(9);
  process.flush_at(30);
  EXPECT_EQ(runs().at("notebook"), run_in_minutes(1, 9));
  EXPECT_THAT(contents_of(dir_.path("progress.json")), testing::Not(HasSubstr("notebook")));
}

TEST_F(ShadowRecord, WhatTheExporterMeasuresIsInTheTrace) {
  const StandInExporter exporter({StandInExporter::Card{"gpu1", "lab", "notebook", 0}});
  ShadowProcess process(dir_, {exporter.url()});
  process.put({.name = "notebook", .gpus = 1});
  process.note_at(2);
  process.await_reading();
  process.flush_at(12);
  EXPECT_THAT(jobs().at(0).behaviour.usage,
              ElementsAre(UsagePhase{1min, kOneGpu}, UsagePhase{10min, MilliGpus()}));
}

TEST_F(ShadowRecord, ARestartLosesNoJobAndRepeatsNone) {
  {
    ShadowProcess first(dir_);
    first.put({.name = "done", .ended = 2});
    for (const char* name : {"unflushed", "vanished", "lasting"}) first.put({.name = name});
    first.flush_at(5);
    first.put({.name = "unflushed", .ended = 6});
    first.note_at(6);
  }
  ShadowProcess second(dir_);
  second.put({.name = "done", .ended = 2});
  second.put({.name = "unflushed", .ended = 6});
  second.put({.name = "lasting"});
  second.put({.name = "unseen", .bound = 7, .ended = 8});
  second.flush_at(10);
  EXPECT_EQ(runs(), (std::map<std::string, RecordedRun>{{"done", run_in_minutes(1, 2)},
                                                        {"unflushed", run_in_minutes(1, 6)},
                                                        {"vanished", run_in_minutes(1, 5)},
                                                        {"lasting", run_in_minutes(1, 10)},
                                                        {"unseen", run_in_minutes(7, 8)}}));
}

TEST_F(ShadowRecord, ACrashBetweenTheTraceAndTheProgressRepeatsNothing) {
  {
    ShadowProcess first(dir_);
    first.put({.name = "a"});
    first.flush_at(2);
    const std::string progress = contents_of(dir_.path("progress.json"));
    first.put({.name = "a", .ended = 3});
    first.flush_at(4);
    dir_.write("progress.json", progress);
  }
  ShadowProcess second(dir_);
  second.put({.name = "a", .ended = 3});
  second.flush_at(5);
  EXPECT_EQ(runs(), (std::map<std::string, RecordedRun>{{"a", run_in_minutes(1, 3)}}));
}

TEST_F(ShadowRecord, AFailedFlushLosesNothing) {
  ShadowProcess process(dir_);
  process.put({.name = "a"});
  process.flush_at(2);
  process.put({.name = "a", .ended = 3});
  std::filesystem::rename(dir_.path("jobs.csv"), dir_.path("away"));
  EXPECT_THROW(process.flush_at(4), InputError);
  std::filesystem::rename(dir_.path("away"), dir_.path("jobs.csv"));
  process.flush_at(5);
  EXPECT_EQ(runs().at("a"), run_in_minutes(1, 3));
}

TEST_F(ShadowRecord, OtherFilesAreNeverReplaced) {
  dir_.write("cluster.yaml", "mine");
  EXPECT_THAT(refusal(), HasSubstr("cluster.yaml: it is not part of a record"));
  EXPECT_EQ(contents_of(dir_.path("cluster.yaml")), "mine");
}

TEST_F(ShadowRecord, DamageIsNamed) {
  ShadowProcess(dir_).flush_at(1);
  dir_.write("jobs.csv", "");
  EXPECT_THAT(refusal(), HasSubstr("jobs.csv: jobs that were recorded are missing"));
  dir_.write("progress.json", "{");
  EXPECT_THAT(refusal(), HasSubstr("progress.json: "));
}

}  // namespace
}  // namespace quoin::kube
