#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/json_output.hpp"

namespace quoin {
namespace {

using testing::HasSubstr;
using testing::Not;

// Two jobs that each fill a node of partition a, one in b, and one in a partition that is gone.
class SlurmSiteVariant : public testing::Test {
 protected:
  static std::string node(std::string_view name, std::string_view partition) {
    return fmt::format("NodeName={} CPUTot=16 Gres=gpu:a100:8 Partitions={}\n", name, partition);
  }

  JsonOutput compare(const std::string& variant) {
    return quoin_json({"compare", jobs, "--cluster", nodes, "--variant", "other=" + variant});
  }

  const TempDir dir;
  const std::string jobs = dir.write(
      "jobs.csv", "submit,duration,gpus,queue\n0,100,8,a\n0,100,8,a\n500,100,8,b\n900,100,8,gone\n");
  const std::string nodes = dir.write("nodes.txt", node("n1", "a") + node("n2", "b"));
};

TEST_F(SlurmSiteVariant, ALimitOnOnePartitionKeepsEveryPartitionOnItsNodes) {
  const JsonOutput output = compare(dir.write("limit.yaml", "queues: [{name: a, limit: 16}]\n"));

  EXPECT_EQ(output["/results/1/jobs/finished"], 4);
  EXPECT_EQ(output["/results/1/wait/max"], 100);
}

TEST_F(SlurmSiteVariant, ANewNodeJoinsOnlyThePartitionThatListsIt) {
  const JsonOutput output =
      compare(dir.write("more.txt", node("n1", "a") + node("n2", "b") + node("n3", "b")));

  EXPECT_EQ(output["/results/1/jobs/finished"], 4);
  EXPECT_EQ(output["/results/1/wait/max"], 100);
}

TEST_F(SlurmSiteVariant, AShorthandTakesTheSitesModelInAnyLetterCase) {
  EXPECT_EQ(compare("3x8")["/results/1/wait/max"], 0);
  EXPECT_EQ(compare("3x8xA100")["/results/1/wait/max"], 0);
}

TEST_F(SlurmSiteVariant, IsNamedWhereItCannotRunAJob) {
  const std::string small = dir.write("small.yaml", "nodes: [{names: 'n[1-2]', gpus: 4}]\n");

  EXPECT_THAT(run_quoin({"compare", jobs, "--cluster", nodes, "--variant", "small=" + small}).out,
              HasSubstr("Under small, 4 jobs can never run"));
}

TEST_F(SlurmSiteVariant, SaysThatItsNewNodesAreNotInTheTopologyFile) {
  const std::string topology = dir.write("topology.conf", "SwitchName=s1 Nodes=n[1-2]\n");

  EXPECT_THAT(
      run_quoin({"compare", jobs, "--cluster", nodes, "--topology", topology, "--variant", "more=3x8"}).out,
      HasSubstr("more has 3 more nodes with no place"));
}

TEST(AnonymousReport, NamesNoQos) {
  const TempDir dir;
  const std::string jobs =
      dir.write("jobs.txt",
                "JobID|User|QOS|State|Submit|Start|End|ElapsedRaw|AllocTRES\n"
                "1|ann|acme-gold|COMPLETED|1767571200|1767571200|1767571300|100|gres/gpu=1\n"
                "2|ann|acme-free|COMPLETED|1767571200|1767571200|1767571300|100|gres/gpu=1\n");
  const std::string page = dir.write("page.html", "");
  run_quoin({"compare", jobs, "--cluster", "1x8", "--report", page, "--anonymize"});

  EXPECT_THAT(contents_of(page), AllOf(HasSubstr("2 QOS"), Not(HasSubstr("acme"))));
}

}  // namespace
}  // namespace quoin
