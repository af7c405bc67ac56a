#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/program.hpp"

namespace quoin {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kIvanInCp1251 = "\xc8\xe2\xe0\xed";

TEST(EncodingFlag, MatchesTheNamesOfATraceWithThoseOfAClusterFileInUtf8) {
  const TempDir dir;
  const ProgramResult result =
      run_quoin({"replay", dir.write("jobs.csv", "submit,duration,queue\n0,60," + kIvanInCp1251 + "\n"),
                 "--cluster", dir.write("c.yaml", "nodes: [{names: a, gpus: 1}]\nqueues: [{name: Иван}]\n"),
                 "--encoding", "cp1251", "--queue", "Иван", "--json"});

  EXPECT_THAT(result.out, HasSubstr(R"("finished": 1)")) << result.err;
  EXPECT_THAT(result.out, Not(HasSubstr("--encoding")));
}

TEST(EncodingFlag, IsNamedInANoteOnEachFileThatMayNeedIt) {
  const TempDir dir;
  const std::string node = kIvanInCp1251;
  const ProgramResult result =
      run_quoin({"replay", dir.write("jobs.csv", "submit,duration,user\n0,60," + kIvanInCp1251 + "\n"),
                 "--cluster", dir.write("c.yaml", "nodes: [{names: " + node + ", gpus: 1}]\n"), "--faults",
                 dir.write("faults.csv", "time,node,gpu,fault,noticed,repair\n5," + node + ",,down,,1\n")});

  for (const std::string role : {"Trace", "Cluster file", "Faults file"})
    EXPECT_THAT(result.out, testing::ContainsRegex("Note: " + role + ": [^\n]*--encoding")) << result.err;
}

TEST(EncodingFlag, AppliesToBothListsOfAPacking) {
  const TempDir dir;
  const ProgramResult result = run_quoin(
      {"pack", dir.write("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli\n\xff,0,0,1,1000\n"),
       "--cluster",
       dir.write("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\n" + kIvanInCp1251 + ",1000,1000,1,T4\n"),
       "--encoding", "cp1251", "--placements", dir.path("out.csv")});

  EXPECT_EQ(result.err, "");
  EXPECT_EQ(contents_of(dir.path("out.csv")), "pod,node,gpus\nя,Иван,0\n");
}

TEST(EncodingFlag, RefusesAnUnknownName) {
  for (const char* command : {"replay", "compare", "pack"}) {
    const ProgramResult result = run_quoin({command, "in.csv", "--cluster", "1x8", "--encoding", "klingon"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("--encoding: 'klingon' is not an encoding"));
  }
}

}  // namespace
}  // namespace quoin
