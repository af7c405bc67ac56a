#include <gmock/gmock.h>

#include "workload/trace_text.hpp"

namespace quoin {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(HistoryColumns, CountGpusInEveryFormOfGres) {
  for (const char* gres : {"gpu:4(IDX:0-3)", "gpu:a100:4(IDX:0,2-4)", "GPU:4", "4", "gpu:a100:3,gpu:h100:1",
                           "gres/gpu:a100=3,gres/gpu:h100=1,gres/gpu=4", "gres/gpumem=9,gres/gpu=4"}) {
    const Trace trace = trace_from(fmt::format("submitted,runtime,gres\n0,10,\"{}\"\n", gres));
    EXPECT_EQ(in_gpus(trace.jobs.at(0).request->gpus()), 4) << gres;
  }
}

TEST(HistoryColumns, TakeTheLetterInBracketsAfterGpuForAPlural) {
  EXPECT_EQ(in_gpus(trace_from("submitted,runtime (s),GPU(s)\n0,10,4\n").jobs.at(0).request->gpus()), 4);
}

TEST(HistoryColumns, LetAJobArriveWhenItBecameEligible) {
  const Trace trace = trace_from("submit,eligible,start,end\n10,500,510,600\n900,Unknown,910,920\n");

  EXPECT_EQ(trace.jobs.at(0).submit, Time(500s));
  EXPECT_EQ(trace.jobs.at(1).submit, Time(900s));
}

TEST(HistoryColumns, SayWhenAJobStartedBeforeItWasSubmitted) {
  EXPECT_THAT(trace_from("submit,start,end\n4000,500,600\n").notes,
              Contains(HasSubstr("start is before the submit for 1 job")));
}

TEST(HistoryColumns, TakeANodeAsARequestOnlyInANativeTrace) {
  EXPECT_EQ(cleaned("id,submit,duration,node\n1,0,5,\"gpu2,gpu1\"\n"),
            "id,submit,duration,node\n1,0,5,gpu[1-2]\n");
  for (const char* text : {"submit,start,end,node\n1,2,3,gpu1\n", "created,runtime,pods,node\n0,5,1,gpu1\n",
                           "submit,duration,note\n0,5,gpu1\n"}) {
    EXPECT_TRUE(trace_from(text).jobs.at(0).request->nodes.empty()) << text;
  }
}

TEST(HistoryColumns, ReadATwoPartClockOnlyWithItsUnit) {
  const std::string text = "submitted,runtime\n0,01:30\n";

  EXPECT_THAT([&] { trace_from(text); }, testing::ThrowsMessage<InputError>(HasSubstr("duration=NAME:h")));
  EXPECT_EQ(trace_from(text, {.column_sources = {"duration=runtime:h"}}).jobs.at(0).behaviour.duration,
            90min);
  EXPECT_EQ(trace_from(text, {.column_sources = {"duration=runtime:min"}}).jobs.at(0).behaviour.duration,
            90s);
}

}  // namespace
}  // namespace quoin
