#include <gmock/gmock.h>

#include <algorithm>

#include "workload/trace_text.hpp"

namespace quoin {
namespace {

using testing::ContainsRegex;

TEST(PublicFormats, HeliosGivesAGpuTotal) {
  EXPECT_EQ(cleaned("job_id,arrival_s,service_sec,gpu_count\r\n7#0,10.0,60.0,32\r\n"),
            "id,submit,duration,pods,gpus\n7#0,10,60,4,8\n");
}

TEST(PublicFormats, TheHeliosSliceCountsMicrosecondsAndItsLimitIsNeverRead) {
  EXPECT_EQ(
      cleaned(
          "job_id,user,tenant,submit_time,num_chips,duration_s,walltime_limit_s\n7,ada,vc,2500000,4,9,9\n"),
      "id,submit,duration,user,queue,gpus\n7,2.5,9,ada,vc,4\n");
}

TEST(PublicFormats, PhillyTakesItsIdsFromTheUnnamedColumn) {
  EXPECT_EQ(cleaned(",run_time,wait_time,submit_time,gpu_num\n0,60,5,1500000000,2\n"),
            "id,submit,duration,gpus\n0,1500000000,60,2\n");
}

TEST(PublicFormats, ThetaGpuCountsNodesAndItsUserZeroIsUnknown) {
  EXPECT_EQ(
      cleaned(",job,user,gpu_num,node_num,submit_time,wait_time,run_time,wall_time\n"
              "0,7,42.0,3.0,3.0,20.0,1.0,9.25,600.0\n1,8,0.0,1.0,1.0,10.0,1.0,5.0,300.0\n",
              {.gpus_per_node = 4}),
      "id,submit,start,duration,user,pods,gpus,time_limit\n8,10,11,5,,,4,300\n7,20,21,9.25,42,3,4,600\n");
}

void expect_published(const std::string& path, std::string_view format, std::size_t jobs, int most_gpus) {
  const Trace trace = read_trace(path, {});
  EXPECT_EQ(trace.format, format);
  ASSERT_EQ(trace.jobs.size(), jobs);
  const auto gpus_of = [](const TraceJob& job) { return job.request->gpus(); };
  EXPECT_EQ(gpus_of(*std::ranges::max_element(trace.jobs, {}, gpus_of)), whole_gpus(most_gpus));
  EXPECT_TRUE(std::ranges::is_sorted(trace.jobs, {}, &TraceJob::submit));
  const std::string native = text_of(trace);
  EXPECT_TRUE(cleaned(native) == native);
}

TEST(PublishedTraces, HeliosIsReadWhole) {
  REQUIRE_OUTSIDE_DATA(path, "traces/helios-venus/helios_trace.csv.gz");
  expect_published(path, "Helios", 125'303, 200);
}

TEST(PublishedTraces, TheHeliosSliceIsReadWholeOrByVirtualCluster) {
  REQUIRE_OUTSIDE_DATA(path, "traces/helios-venus/helios_venus_2vc_sept.csv");
  expect_published(path, "Helios slice", 1'867, 144);
  EXPECT_EQ(read_trace(path, {.selection = {.queues = {"vcvGl"}}}).jobs.size(), 1'452);
}

TEST(PublishedTraces, PhillyIsReadWhole) {
  REQUIRE_OUTSIDE_DATA(path, "traces/philly/philly_df_schedule.csv.gz");
  expect_published(path, "Philly", 151'816, 128);
}

TEST(PublishedTraces, ThetaGpuIsReadWhole) {
  REQUIRE_OUTSIDE_DATA(path, "traces/thetagpu/data_thetagpu.csv.gz");
  expect_published(path, "ThetaGPU", 22'606, 21 * 8);
}

TEST(PublishedTraces, ACutDownloadIsRefusedAtTheLineWhereItEnds) {
  REQUIRE_OUTSIDE_DATA(path, "traces/thetagpu/data_thetagpu.csv.gz");
  EXPECT_THAT(trace_refusal(contents_of(path).substr(0, 100'000)),
              ContainsRegex("t.csv:[0-9]{4}: the gzip archive is truncated"));
}

}  // namespace
}  // namespace quoin
