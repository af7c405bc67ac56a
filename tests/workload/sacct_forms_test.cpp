#include <gmock/gmock.h>

#include "support/program.hpp"
#include "workload/sacct_text.hpp"

namespace quoin {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kPlainExport =
    "JobID|JobName|User|Partition|State|Submit|Start|Elapsed|AllocTRES\n"
    "20|fit|ann|p|COMPLETED|100|110|00:01:00|cpu=2,gres/gpu=2,node=1\n";

TEST(SacctForms, AllGiveTheSameTrace) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a form has several lines.
  const std::vector<std::string> forms = {
      "JobID|JobName|User|Partition|State|Submit|Start|Elapsed|AllocTRES|\r\n\r\n"
      "20|fit|ann|p|COMPLETED|100|110|00:01:00|cpu=2,gres/gpu=2,node=1|\r\n",

      "Last quarter\n$ sacct -P \\\n  -o JobID,JobName,AllocTRES\n" + kPlainExport + "ann@login:~$ ",

      kPlainExport + kPlainExport,

      "JobID;JobName;User;Partition;State;Submit;Start;ElapsedRaw;AllocTRES\n"
      "20.0;fit;ann;p;COMPLETED;100.0;110.0;60.0;cpu=2,gres/gpu=2,node=1\n",

      "jobid@@jobname@@user@@partition@@state@@submit@@start@@elapsed@@alloctres\n"
      "20@@fit@@ann@@p@@COMPLETED@@100@@110@@00:01:00@@cpu=2,gres/gpu=2,node=1",

      "JobID,JobName,User,Partition,State,Submit,Start,Elapsed,AllocTRES\n"
      "20,fit,ann,p,COMPLETED,100,110,0:01:00,\"cpu=2,gres/gpu=2,node=1\"\n,,,,,,,,\n"
      "20,step,,,COMPLETED,110,110,0:01:00,\"cpu=2,gres/gpu=2,node=1\"\n",

      "JobID JobName User Partition     State Submit Start  Elapsed               AllocTRES \n"
      "----- ------- ---- --------- --------- ------ ----- -------- ----------------------- \n"
      "20        fit  ann         p COMPLETED    100   110 00:01:00 cpu=2,gres/gpu=2,node=1 \n",

      R"({"meta": {"jobs": [1], "note": "}\""}, "jobs": [{"job_id": 20, "name": "fit", "user": "ann", "partition": "p",
          "state": {"current": "COMPLETED"}, "time": {"submission": 100, "start": 110, "elapsed": 60, "limit": null},
          "tres": {"allocated": [{"type": "cpu", "name": null, "count": 2},
                                 {"type": "gres", "name": "gpu", "count": 2}]}}]})",
  };
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const std::string& form : forms) EXPECT_EQ(cleaned(form), cleaned(kPlainExport)) << form;
}

TEST(SacctForms, NewerJsonWrapsNumbersAndListsStates) {
  const Trace trace = trace_from(R"({"jobs": [{"job_id": 38, "state": {"current": ["RUNNING"]},
      "array": {"job_id": 19, "task_id": {"set": true, "infinite": false, "number": 0}},
      "time": {"submission": 100, "eligible": 105, "start": 110, "elapsed": 60,
               "limit": {"set": true, "infinite": false, "number": 5}},
      "tres": {"allocated": [{"type": "energy", "name": "", "count": -2}, {"type": "gres", "name": "gpu", "count": 2}],
               "requested": [{"type": "gres", "name": "gpu:h100", "count": 2}]},
      "steps": [{"tres": {"requested": {"total": [{"type": "gres", "name": "gpuutil", "count": 50}]}}}]}]})");
  const TraceJob& job = trace.jobs.at(0);
  EXPECT_EQ(job.id, "19_0");
  EXPECT_EQ(job.submit, Time(105s));
  EXPECT_EQ(job.request->time_limit, 5min);
  EXPECT_EQ(job.request->gpu_models, std::vector<std::string>{"h100"});
  EXPECT_EQ(job.behaviour.usage.at(0).level, MilliGpus(250));
  EXPECT_THAT(notes_of(trace), HasSubstr("Still running"));
}

TEST(SacctForms, FreeTextMayHoldDelimitersAndNewlines) {
  const Trace trace = trace_from(
      "JobID|JobName|User|State|Submit|Start|Elapsed|AllocTRES|Comment\n"
      "1|a|b|ann|COMPLETED|1|1|5|gres/gpu=1|c|d\n"
      "2|two\nlines|bo|COMPLETED|2|2|5|gres/gpu=1|more\nlines\n");
  ASSERT_EQ(trace.jobs.size(), 2);
  EXPECT_EQ(trace.jobs[0].request->name, "a|b");
  EXPECT_EQ(trace.jobs[0].request->user, "ann");
  EXPECT_EQ(trace.jobs[1].request->name, "two\nlines");
}

TEST(SacctForms, WhatCannotBeReadNamesTheRightCommand) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"20|ann|COMPLETED|100|110|00:01:00|cpu=2,gres/gpu=2,node=1\n", ":1: this looks like sacct's output"},
      {"JobID JobName Partition State\n----- ------- --------- -----\n",
       "lacks Submit, Start, Elapsed, AllocTRES"},
      {"JobID Submit Start Elapsed  AllocTRES\n----- ------ ----- ------- ----------\n"
       "1          1     1       5 billing=1+\n",
       ":3: AllocTRES is cut short"},
      {"JobID|JobName|User|Comment|Submit|Start|Elapsed|AllocTRES\n1|a|b|ann||1|1|5|cpu=1\n",
       "its User could be"},
      {"JobID,Submit,Start,Elapsed,JobName,AllocTRES\n1,1,1,5,a,gres/gpu=1,node=1\n",
       ":2: the row has 7 fields"},
      {kPlainExport + "21|cut\n22|fit|ann|p|COMPLETED|100|110|5|cpu=1\n", ":3: the row has 2 fields"},
      {"JobID|Submit|Start|Elapsed|AllocTRES\n1|1.7E+09|1.7E+09|5|cpu=1\n", "a spreadsheet has rounded"},
      {"JobID|Submit|Start|Elapsed|AllocTRES\n1|46380.9|46380.95|5|cpu=1\n", "day number"},
      {"JobID|Submit|Start|Elapsed|AllocTRES\n", "no job that ran"},
      {R"({"jobs": [], "errors": [{"error": "Nothing found"}]})", "no job that ran"},
      {R"({"jobs": [{"job_id": 1, "submit_time": 5}]})", "sacct did not write it"},
      {R"({"nodes": []})", "no list of \"jobs\""},
  };
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(trace_refusal(text), AllOf(HasSubstr(cause), HasSubstr("sacct -a -X -D -P"))) << text;
}

TEST(SacctForms, AnAmbiguousDateNamesTheFlagThatSettlesIt) {
  const std::string text =
      "JobID;Submit;Start;Elapsed;AllocTRES\n1;02/01/1970 00:00;02/01/1970 00:00;5;cpu=1\n";
  EXPECT_THAT(trace_refusal(text), HasSubstr("--date-order"));
  EXPECT_EQ(trace_from(text, {.notation = {.date_order = DateOrder::day_first}}).jobs.at(0).submit,
            Time(24h));
}

TEST(SacctForms, InputPastALimitIsRefused) {
  EXPECT_THAT(trace_refusal(kPlainExport + std::string(2 << 20, '1')),
              HasSubstr(":3: the line is longer than 1 MiB"));
  EXPECT_THAT(trace_refusal("{\"jobs\":" + std::string(100, '[')), HasSubstr("nested more than 32 deep"));
  EXPECT_THAT(trace_refusal("{\"jobs\": [\n{\"job_id\""), HasSubstr(":2: the JSON is cut short"));
  EXPECT_THAT(trace_refusal("{\"jobs\": [\n{\"job_id\": 1 2}]}"),
              HasSubstr(":2: the job that starts here is not valid"));
}

TEST(SacctForms, APipeIsReadOnce) {
  const TempDir dir;
  const ProgramResult run =
      run_program({"/bin/sh", "-c", R"(cat "$1" | "$0" replay /dev/stdin --cluster 1x8)", quoin_binary(),
                   dir.write("jobs", kPlainExport)});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("The export lacks Eligible"));
}

TEST(SacctForms, SlurmsNodesTakeJobsOfAnyPartitionOrQueue) {
  const TempDir dir;
  const std::string nodes = dir.write("nodes", "NodeName=n1 Gres=gpu:8 Partitions=other\n");
  for (const std::string& trace : {kPlainExport, std::string("submit,duration,gpus\n0,60,2\n")}) {
    const ProgramResult run = run_quoin({"replay", dir.write("jobs", trace), "--cluster", nodes, "--topology",
                                         dir.write("topology", "SwitchName=s Nodes=n1\n")});
    EXPECT_THAT(run.out, AllOf(HasSubstr("stretch is assumed"), testing::Not(HasSubstr("never run"))))
        << run.err;
  }
}

}  // namespace
}  // namespace quoin
