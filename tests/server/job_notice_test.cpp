#include "live/job_notice.hpp"

#include <gmock/gmock.h>

namespace quoin::server {
namespace {

TEST(JobNotice, AStopIsAnEvictionUnlessTheJobBroughtItOnItself) {
  using enum StopCause;
  for (const StopCause cause :
       {gang_incomplete, node_fault, preempted, moved, owner_returned, reclaimed, reservation}) {
    const std::optional<JobNotice> notice = notice_of(Stop{.job = JobId(7), .cause = cause}, Time());
    ASSERT_TRUE(notice) << to_string(cause);
    EXPECT_EQ(notice->kind, JobNotice::Kind::evicted);
    EXPECT_EQ(notice->job, JobId(7));
  }
  for (const StopCause cause : {cancelled, time_limit, pod_failed, start_refused})
    EXPECT_FALSE(notice_of(Stop{.job = JobId(7), .cause = cause}, Time())) << to_string(cause);
}

}  // namespace
}  // namespace quoin::server
