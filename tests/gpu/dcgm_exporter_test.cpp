#include <gmock/gmock.h>

#include "gpu/dcgm_metrics.hpp"
#include "gpu/sensors.hpp"
#include "support/background.hpp"
#include "support/files.hpp"

namespace quoin {
namespace {

std::vector<DcgmDevice> dcgm_devices(std::string_view text) {
  return parse_dcgm_metrics(text, Time(1s)).value();
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `devices`.
#define REQUIRE_SCRAPE(devices, name)                             \
  REQUIRE_OUTSIDE_DATA(path, "gpu-captures/dcgm-exporter/" name); \
  const std::vector<DcgmDevice> devices = dcgm_devices(contents_of(path))
// NOLINTEND(bugprone-macro-parentheses)

TEST(DcgmMetrics, ReadsOldAndNewNamesAlike) {
  const auto devices = dcgm_devices(R"(# HELP DCGM_FI_DEV_GPU_UTIL in %
go_goroutines 7
DCGM_FI_PROF_SM_ACTIVE{UUID="a",Hostname="n1",pod_name="p",pod_namespace="ns",container_name="c"} 0.5
DCGM_FI_PROF_SM_UTIL_RATIO{UUID="b", hostname="n1",note="x\"},",pod="p",namespace="ns",container="c",} 5e-1 1700
DCGM_FI_DEV_NVSWITCH_TEMPERATURE_CURRENT{nvswitch="0"} 40)");
  ASSERT_EQ(devices.size(), 2);
  for (const DcgmDevice& device : devices) {
    EXPECT_EQ(device.reading.sm_active, 0.5);
    EXPECT_EQ(device.hostname, "n1");
    EXPECT_THAT(device.holders, testing::ElementsAre(DcgmHolder{"ns", "p", "c"}));
  }
}

TEST(DcgmMetrics, ReadsNewNamesInTheirOwnUnits) {
  const CardReading card = dcgm_devices(R"(DCGM_FI_DEV_GPU_UTIL_RATIO{UUID="a"} 0.4
DCGM_FI_DEV_FB_USED_BYTES{UUID="a"} 42949672960
DCGM_FI_DEV_SM_CLOCK_HERTZ{UUID="a"} 2520000000
DCGM_FI_DEV_GPU_ENERGY_JOULES_TOTAL{UUID="a"} 3000000000.5
DCGM_FI_DEV_GPU_TEMP_CELSIUS{UUID="a"} 61
DCGM_FI_DEV_ROW_REMAP_FAILED{UUID="a"} 1
)")
                               .at(0)
                               .reading;
  EXPECT_EQ(card.utilization, 0.4);
  EXPECT_EQ(card.memory_used, gibibytes(40));
  EXPECT_EQ(card.sm_megahertz, 2520);
  EXPECT_EQ(card.energy_millijoules, 3'000'000'000'500);
  EXPECT_EQ(card.celsius, 61);
  EXPECT_EQ(card.condition.remap_failed, true);
}

TEST(DcgmMetrics, BlanksAreUnknown) {
  const CardReading card = dcgm_devices(R"(DCGM_FI_DEV_GPU_UTIL{UUID="a"} 2147483634
DCGM_FI_DEV_ECC_DBE_VOL_TOTAL{UUID="a"} 9223372036854775794
DCGM_FI_DEV_POWER_USAGE{UUID="a"} 140737488355330.0
DCGM_FI_PROF_DRAM_ACTIVE{UUID="a"} NaN
DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{UUID="a"} 90000000000
)")
                               .at(0)
                               .reading;
  EXPECT_FALSE(card.utilization || card.condition.uncorrected_ecc_errors || card.watts || card.dram_active);
  EXPECT_EQ(card.energy_millijoules, 90'000'000'000);
}

TEST(DcgmMetrics, NamesTheLineThatIsBroken) {
  EXPECT_THAT(parse_dcgm_metrics("\nDCGM_FI_DEV_GPU_UTIL{UUID=\"a", {}).error(),
              testing::StartsWith("line 2: "));
  EXPECT_THAT(parse_dcgm_metrics("DCGM_FI_DEV_GPU_UTIL{UUID=\"a\"}", {}).error(),
              testing::HasSubstr("not a number"));
}

TEST(DcgmCapture, AHeldIdleT4BesideAFreeOne) {
  REQUIRE_SCRAPE(devices, "t4-x2-held-idle.prom");
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[0].holders.at(0).kubernetes_namespace, "runai-reservation");
  EXPECT_EQ(devices[0].reading.utilization, 0);
  EXPECT_EQ(devices[0].reading.memory_used, mebibytes(128));
  EXPECT_NEAR(devices[0].reading.watts.value(), 28.7, 0.05);
  EXPECT_EQ(devices[0].engine_active, 0.000039);
  EXPECT_THAT(devices[0].hostname, testing::StartsWith("nvidia-dcgm-exporter-"));
  EXPECT_TRUE(devices[1].holders.empty());
  EXPECT_NEAR(devices[1].reading.watts.value(), 17.0, 0.05);
}

TEST(DcgmCapture, AFreeA100) {
  REQUIRE_SCRAPE(devices, "a100-empty.prom");
  ASSERT_EQ(devices.size(), 1);
  EXPECT_FALSE(devices[0].mig_instance);
  EXPECT_EQ(devices[0].reading.utilization, 0);
  EXPECT_EQ(devices[0].reading.memory_used, Bytes());
  EXPECT_NEAR(devices[0].reading.watts.value(), 46.0, 0.05);
}

TEST(DcgmCapture, ABusyMigInstanceWithNoUtilizationAndNoPod) {
  REQUIRE_SCRAPE(devices, "a100-mig-busy.prom");
  EXPECT_EQ(devices.at(0).mig_instance, 9);
  EXPECT_EQ(devices[0].mig_profile, "1g.5gb");
  EXPECT_FALSE(devices[0].reading.utilization);
  EXPECT_TRUE(devices[0].holders.empty());
  EXPECT_EQ(devices[0].reading.memory_used, mebibytes(4384));
  EXPECT_EQ(whole_card_readings(devices).at(0).utilization, 0.999892);
}

TEST(DcgmCapture, AnIdleMigInstance) {
  REQUIRE_SCRAPE(devices, "a100-mig-idle.prom");
  EXPECT_EQ(devices.at(0).mig_instance, 8);
  EXPECT_EQ(devices[0].engine_active, 0);
  EXPECT_EQ(devices[0].reading.memory_used, mebibytes(6));
  EXPECT_NEAR(devices[0].reading.watts.value(), 75.7, 0.05);
}

TEST(DcgmCapture, FourInstancesAreOneCardWhosePowerIsNotAddedUp) {
  REQUIRE_SCRAPE(devices, "a100-mig-4-instances.prom");
  ASSERT_EQ(devices.size(), 4);
  for (const DcgmDevice& device : devices) EXPECT_EQ(device.engine_active > 0, device.mig_instance == 8);
  const std::vector<CardReading> cards = whole_card_readings(devices);
  ASSERT_EQ(cards.size(), 1);
  EXPECT_NEAR(cards[0].utilization.value(), 0.408, 0.001);
  EXPECT_NEAR(cards[0].watts.value(), 109, 4);
  EXPECT_EQ(cards[0].memory_used, mebibytes(4409));
}

TEST(DcgmExporter, IsScrapedAtMetricsUnlessAPathIsGiven) {
  const TempDir dir;
  dir.write("metrics", "DCGM_FI_DEV_GPU_UTIL{UUID=\"a\"} 25\n");
  const Background server(
      {"python3", "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", dir.root(), "0"},
      dir.write("log", ""));
  std::string log;
  await("the server",
        [&] { return (log = contents_of(dir.path("log"))).find(") ...") != std::string::npos; });
  const std::string url = fmt::format("http://127.0.0.1:{}", std::stoi(log.substr(log.find("port ") + 5)));
  for (const std::string& given : {url, url + "/metrics"}) {
    const std::unique_ptr<SensorSource> source = dcgm_exporter_source(given, 20ms).value();
    SensorNews news;
    await("a reading", [&] { return !(news = source->take_news()).readings.empty(); });
    EXPECT_EQ(news.readings.at(0).utilization, 0.25);
  }
}

TEST(DcgmExporter, NeedsAUrl) {
  EXPECT_THAT(dcgm_exporter_source("9400", 1s).error(), testing::HasSubstr("is not a URL"));
}

}  // namespace
}  // namespace quoin
