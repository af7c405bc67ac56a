#include "base/parse.hpp"

#include <gmock/gmock.h>

#include "base/date_reader.hpp"
#include "base/format.hpp"
#include "base/suggest.hpp"
#include "support/refusal.hpp"

namespace quoin {
namespace {

using testing::HasSubstr;

TEST(Parse, ReadsASpanInEverySpelling) {
  for (const char* text :
       {"5400", "5400.0", "5.4e3", " 90m ", "1.5h", "1h30m", "1h 30 min", "01:30:00", "0-01:30"}) {
    EXPECT_EQ(parse_span(text), 90min) << text;
  }
  EXPECT_EQ(parse_span("1-12:00:00"), 36h);
  EXPECT_EQ(parse_span("250ms"), 250ms);
}

TEST(Parse, RefusesWhatIsNotASpan) {
  for (const char* text : {"", "nan", "inf", "h", "1h30", "1,5", "1.2.3", "5x", "0x10", "1:30", "1:75:00"}) {
    EXPECT_THAT(refusal_of(parse_span(text)), HasSubstr("is not a span")) << text;
  }
}

TEST(Parse, RefusesNegativeAndAbsurdValues) {
  EXPECT_EQ(refusal_of(parse_span("-5")), "'-5' is negative");
  EXPECT_EQ(refusal_of(parse_gpus("-0.5")), "'-0.5' is negative");
  for (const char* text : {"3654d", "1e999", "99999999999999999999999999999999999999999999w"}) {
    EXPECT_THAT(refusal_of(parse_span(text)), HasSubstr("over 10 years")) << text;
  }
  EXPECT_THAT(refusal_of(parse_bytes("1e300Pi")), HasSubstr("absurdly large"));
  EXPECT_THAT(refusal_of(parse_time("1709285400000")), HasSubstr("times count seconds"));
  EXPECT_THAT(refusal_of(parse_number("nan", 0, 1)), HasSubstr("not between"));
}

TEST(Parse, IsExactAndRoundsUp) {
  EXPECT_EQ(parse_gpus("0.07"), MilliGpus(70));  // As doubles, 0.07 * 1000 is above 70.
  EXPECT_EQ(parse_gpus("0.0001"), MilliGpus(1));
  EXPECT_EQ(parse_cpus("1.0000000000000000000000001"), MilliCpus(1001));
  EXPECT_EQ(parse_span("1e-999"), 1ms);
}

TEST(Parse, CountsEverySizeSuffixBy1024) {
  for (const char* text : {"80Gi", "80G", "80 GB", "80gib", "81920Mi", "85899345920"}) {
    EXPECT_EQ(parse_bytes(text), gibibytes(80)) << text;
  }
  EXPECT_FALSE(parse_bytes("80Gx"));
}

TEST(Parse, TakesWholeNumbersWrittenAsFloats) {
  EXPECT_EQ(parse_integer("8.0", 0, 10), 8);
  EXPECT_EQ(parse_integer("-3.00", -5, 10), -3);
  EXPECT_EQ(refusal_of(parse_integer("8.5", 0, 10)), "'8.5' is not a whole number");
  EXPECT_EQ(refusal_of(parse_integer("11", 0, 10)), "'11' is not between 0 and 10");
}

TEST(Parse, ReadsDatesInUtcUnlessTheyHaveAZone) {
  const Time expected(1'709'285'400s);
  for (const char* text : {"1709285400", "2024-03-01T09:30:00Z", "2024-03-01 09:30", "2024/3/1 9:30:00 UTC",
                           "2024-03-01T11:30:00+02:00", "2024-03-01 04:00:00.000 -0530"}) {
    EXPECT_EQ(parse_time(text), expected) << text;
  }
  EXPECT_EQ(parse_time("2024-03-01"), expected - 570min);
  EXPECT_EQ(describe_time(expected), "2024-03-01T09:30:00Z");
}

TEST(Parse, RefusesImpossibleAndAmbiguousDates) {
  for (const char* text : {"2023-02-29", "2024-13-01", "2024-03", "2024-03-01T25:00", "01/02/2024",
                           "01-02-2024", "2024-03-01 13:30 PM", "2024-03-01 09:30 CST", "1960-01-01"}) {
    EXPECT_FALSE(parse_time(text)) << text;
  }
}

TEST(Parse, ReadsAnAbbreviationAsTheGivenZoneMeansIt) {
  struct Case {
    const char* zone;
    std::string clock;
    const char* abbreviation;
    const char* offset;
  };
  for (const auto& [zone, clock, abbreviation, offset] :
       std::vector<Case>{{"Asia/Manila", "2024-03-01 09:30 ", "PST", "+08"},
                         {"Asia/Manila", "2024-03-01 09:30 ", "pst", "+08"},
                         {"+08:00", "2024-03-01 09:30 ", "PST", "+08"},
                         {"America/Havana", "2024-07-01 09:30 ", "CDT", "-04"},
                         {"America/Havana", "2024-01-01 09:30 ", "CDT", "-04"},
                         {"Asia/Pyongyang", "2016-03-01 09:30 ", "KST", "+08:30"},
                         {"Asia/Shanghai", "2024-03-01 09:30 ", "CST", "+08"},
                         {"Europe/Dublin", "2024-07-01 09:30 ", "IST", "+01"},
                         {"America/Chicago", "2024-11-03 01:30 ", "CDT", "-05"},
                         {"America/Chicago", "2024-11-03 01:30 ", "CST", "-06"},
                         {"Europe/Paris", "2024-03-01 09:30 ", "PST", "-08"},
                         {"UTC", "2024-03-01 09:30 ", "PST", "-08"}}) {
    EXPECT_EQ(DateReader::in_zone(zone).value().read(clock + abbreviation),
              parse_time(clock + offset).value())
        << clock << abbreviation << " in " << zone;
  }
  EXPECT_THAT(refusal_of(DateReader::in_zone("Europe/Paris").value().read("2024-03-01 09:30 IST")),
              HasSubstr("does not say which zone 'IST' is"));
}

TEST(Suggest, OffersTheNearestNameOrListsThemAll) {
  const std::vector<std::string_view> known = {"gpus", "cpus", "time_limit"};
  EXPECT_EQ(nearest_name("gpu", known), "gpus");
  EXPECT_EQ(nearest_name("CPSU", known), "cpus");
  EXPECT_EQ(nearest_name("limit", known), "time_limit");
  EXPECT_EQ(unknown_name("key", "colour", known),
            "unknown key 'colour'; the known ones are gpus, cpus, time_limit");
}

}  // namespace
}  // namespace quoin
