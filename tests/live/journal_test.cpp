#include "agent/journal.hpp"

#include <cstdint>

#include "live/live_server.hpp"

namespace quoin {
namespace {

TEST(Journal, GivesEveryPodOnceAcrossPagesAndPassesOverATornLine) {
  const TempDir dir;
  const agent::Journal journal(dir.write("journal", R"({"key": {"job": 9)"));
  constexpr int kPods = 20'000;
  for (int job = 1; job <= kPods; ++job) ASSERT_TRUE(journal.append({.key = {.job = JobId(job)}}));

  std::uint64_t last = 0;
  int pages = 0;
  for (Bytes from; from < journal.page(std::nullopt).length; ++pages) {
    const JournalPage page = journal.page(from);
    for (const PodStatus& pod : page.pods) ASSERT_EQ(pod.key.job.value(), ++last);
    from = page.until;
  }

  EXPECT_EQ(last, kPods);
  EXPECT_GT(pages, 1);
}

}  // namespace
}  // namespace quoin
