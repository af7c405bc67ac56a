#include "server/hook.hpp"

#include <gmock/gmock.h>

#include "support/files.hpp"

namespace quoin::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class HookProgram : public testing::Test {
 protected:
  // The script runs in the test's folder.
  Hook hook_of(const std::string& script, HookLimits limits = {.drain_timeout = 1min}) {
    const std::string path = dir.write("hook", "#!/bin/sh\ncd \"$(dirname \"$0\")\"\n" + script + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return {path, [this](const std::string& line) { complaints.push_back(line); }, limits};
  }

  void await_file(const std::string& name) const {
    for (int tries = 0; tries < 6000 && !std::filesystem::exists(dir.path(name)); ++tries)
      std::this_thread::sleep_for(10ms);
  }

  TempDir dir;
  std::vector<std::string> complaints;
};

TEST_F(HookProgram, GetsEachEventInOrderEvenAfterItFails) {
  {
    Hook hook = hook_of("read event; echo $event >>heard; [ $event != b ] || exit 3");
    for (const char* event : {"a\n", "b\n", "c\n"}) hook.send(event);
  }
  EXPECT_EQ(contents_of(dir.path("heard")), "a\nb\nc\n");
  EXPECT_THAT(complaints, ElementsAre("the hook exited with status 3"));
}

TEST_F(HookProgram, IsKilledAtItsTimeoutThoughItReadsNothing) {
  {
    Hook hook = hook_of("sleep 600", {.timeout = 50ms, .drain_timeout = 1min});
    hook.send(std::string(1 << 20, 'x'));
    hook.send("next");
  }
  EXPECT_THAT(complaints, ElementsAre(HasSubstr("killed"), HasSubstr("killed")));
}

TEST_F(HookProgram, MissesWhatIsBeyondItsBacklogAndSaysSo) {
  {
    Hook hook =
        hook_of("cat >>heard; until [ -e go ]; do sleep 0.01; done", {.backlog = 2, .drain_timeout = 1min});
    hook.send("a");
    await_file("heard");
    for (const char* event : {"b", "c", "d", "e", "f"}) hook.send(event);
    dir.write("go", "");
  }
  EXPECT_EQ(contents_of(dir.path("heard")), "abc");
  EXPECT_THAT(complaints, ElementsAre(HasSubstr("missed 3 events")));
}

TEST_F(HookProgram, DoesNotKeepTheServerFromStopping) {
  {
    Hook hook = hook_of("touch began; sleep 600", {.timeout = 1h, .drain_timeout = 10ms});
    hook.send("a");
    hook.send("b");
    await_file("began");
  }
  EXPECT_THAT(complaints, ElementsAre(HasSubstr("killed"), HasSubstr("missed 1 event")));
}

TEST_F(HookProgram, MustBeExecutable) {
  EXPECT_THROW(Hook(dir.write("plain", ""), {}), InputError);
  EXPECT_THROW(Hook(dir.root(), {}), InputError);
}

}  // namespace
}  // namespace quoin::server
