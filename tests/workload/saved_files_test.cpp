#include <gmock/gmock.h>

#include "workload/faults.hpp"
#include "workload/trace_text.hpp"

namespace quoin {
namespace {

using testing::Contains;
using testing::HasSubstr;

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    for (const bool high : {big_endian, !big_endian}) bytes += static_cast<char>(high ? unit >> 8 : unit);
  }
  return bytes;
}

TEST(SavedTrace, GivesTheCleanFilesResult) {
  for (const std::string& text : std::vector<std::string>{
           "submit;duration;user;gpus\n1.200;3.600;Zoë;0,5\n",
           "submit;duration;user;gpus\n1,200E+03;3.600e3;Zoë;0.5\n",
           "sep=|\nsubmit|duration|user|gpus\n1 200|1h|Zo\xeb|0.5\n",
           ("Jobs, March\n\nsubmit,duration,user,gpus\n\"1,200\",PT1H,Zoë\u00a0,0.5\n"
            "Total,3600,,0.5\n(1 row in all)\n"),
           as_utf16(u"\ufeffsubmit\tduration\tuser\tgpus\r\n1200\t01:00:00\tZoë\t0,5\r\n", false),
           as_utf16(u"submit,duration,user,gpus\n20m,0 days 01:00:00,Zoë,50%\n", true)}) {
    EXPECT_EQ(cleaned(text), "id,submit,duration,user,gpus\n1,1200,3600,Zoë,0.5\n") << text;
  }
}

TEST(SavedTrace, ReadsADateInEverySpelling) {
  for (const char* date :
       {"13/03/2024 21:30", "3/13/24 9:30 PM", "13.03.2024 21:30:00", "13-Mar-2024 21:30",
        "Wed Mar 13 21:30:00 2024", "March 13th, 2024 at 10:30 pm CET", "1710365400000", "45364.8958333"}) {
    EXPECT_EQ(trace_from(fmt::format("submit;duration\n{};1", date)).jobs.at(0).submit, Time(1'710'365'400s))
        << date;
  }
}

TEST(SavedTrace, FollowsAZoneThroughAChangeOfTheClocks) {
  const Trace trace =
      trace_from("submit,duration\n2024-03-31 01:00,1\n2024-03-31 04:00,1", {.time_zone = "Europe/Paris"});
  EXPECT_EQ(trace.jobs.at(0).submit, Time(1'711'843'200s));
  EXPECT_EQ(trace.jobs.at(1).submit, Time(1'711'843'200s + 2h));
}

TEST(SavedTrace, SettlesADoubtByLaterRowsOrNamesTheFlag) {
  const std::string dates = "submit,duration\n01/02/2024,1\n";
  EXPECT_THAT(trace_refusal(dates),
              HasSubstr("2: submit: '01/02/2024' may have its day or its month first: give --date-order"));
  EXPECT_EQ(trace_from(dates + "13/02/2024,1").jobs.at(0).submit, Time(1'706'745'600s));
  EXPECT_EQ(trace_from(dates, {.notation = {.date_order = DateOrder::month_first}}).jobs.at(0).submit,
            Time(1'704'153'600s));
  EXPECT_THAT(trace_refusal("submit;duration\n0;1,234"), HasSubstr("give --decimal"));
  EXPECT_EQ(cleaned("submit;duration\n0;1,234", {.notation = {.decimal = ','}}),
            "id,submit,duration\n1,0,1.234\n");
}

TEST(SavedTrace, KeepsAFormulaAsText) {
  const std::string text = "id,submit,duration,name,priority\n'=1+1,0,1,''@a,-5\n";
  EXPECT_EQ(trace_from(text).jobs.at(0).id, "=1+1");
  EXPECT_EQ(trace_from(text).jobs.at(0).request->name, "'@a");
  EXPECT_EQ(cleaned(text), text);
  EXPECT_THAT(trace_refusal("submit,duration\n0,\x1b[2J\u202e"), HasSubstr("'\\x1b[2J\\u202e'"));
}

TEST(SavedFaults, GiveTheCleanFilesResult) {
  const std::vector<NodeSpec> nodes = {{.name = "a", .gpus = 2}};
  const std::vector<Fault> faults = read_faults(
      TempDir().write("f.csv", "Faults\nTime;Node;GPU;Fault;Noticed;Repair\n1.200;A;1;slow:0,8;0,5h;1h\n"),
      nodes);
  EXPECT_EQ(faults.at(0).time, Time(1200s));
  EXPECT_EQ(faults.at(0).speed, 0.8);
  EXPECT_EQ(faults.at(0).noticed, 30min);
}

TEST(AnyCsv, IsReadByCommonNamesWithTheirUnits) {
  const Trace trace = trace_from(
      "Job ID,Created,start_time,end_time,gpu_num,node_num,mem_gb,walltime,gpu_util,state\n"
      "a,10,20,80,16,2,64,02:00:00,45,done\nb,11,None,None,1,1,1,60,0,cancelled\n");
  EXPECT_EQ(
      text_of(trace),
      "id,submit,start,duration,pods,gpus,memory,time_limit,usage\na,10,20,60,2,8,32Gi,7200,3600:0.45\n");
  EXPECT_THAT(trace.notes, Contains(HasSubstr("1 job that never ran")));
  EXPECT_THAT(trace.notes, Contains(HasSubstr("Columns not read: state")));
}

TEST(AnyCsv, TakesTheColumnsThatTheUserNames) {
  const std::string text = "When,Took\n5,2\n";
  EXPECT_THAT(trace_refusal(text), HasSubstr("--column submit="));
  EXPECT_EQ(cleaned(text, {.column_sources = {"submit=when", "duration=Took:min"}}),
            "id,submit,duration\n1,5,120\n");
}

}  // namespace
}  // namespace quoin
