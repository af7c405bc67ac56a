#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "gpu/gpu.hpp"
#include "gpu/host_memory.hpp"
#include "gpu/nvml.hpp"
#include "gpu/nvml_card.hpp"
#include "gpu/sensors.hpp"
#include "support/background.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace quoin {
namespace {

class ScriptedNvml : public testing::Test {
 protected:
  ScriptedNvml() {
    unsetenv("STAND_IN_NVML");
    setenv("STAND_IN_NVML_SCRIPT", dir_.write("script", "* cards=3\n").c_str(), 1);
  }

  void say(const std::string& line) const {
    std::ofstream(dir_.path("script"), std::ios::app) << line << '\n';
  }
  [[nodiscard]] std::vector<Gpu> gpus() const { return Nvml::load(file_)->gpus().value(); }
  // Of GPU-1, as it is first found.
  SensorNews poll() {
    if (!card_) find_card();
    return card_->poll(now_ += 1s);
  }
  void find_card() { card_.emplace(nvml::Library::open(file_).value(), gpus().at(1), 1s); }
  void use_driver(const char* file) { file_.replace_filename(file); }
  CardReading read() { return poll().readings.at(0); }

 private:
  TempDir dir_;
  // Once it is loaded by its path, the product finds it by its name.
  std::filesystem::path file_ =
      std::filesystem::path(quoin_binary()).parent_path() / "stand-in/libnvidia-ml.so.1";
  std::optional<NvmlCard> card_;
  Time now_ = reading_time() + 2h;  // As after the wall clock was set back.
};

TEST_F(ScriptedNvml, ReadsACardInOurUnits) {
  say("GPU-1 utilization=90 memory=2048 watts=250 energy=5000 clock=1200 celsius=60 throttle=0x40 ecc=2");
  say("GPU-1 remap-pending=1");
  const CardReading card = read();
  EXPECT_EQ(card.utilization, 0.9);
  EXPECT_EQ(card.memory_used, gibibytes(2));
  EXPECT_EQ(card.watts, 250);
  EXPECT_EQ(card.energy_millijoules, 5000);
  EXPECT_EQ(card.sm_megahertz, 1200);
  EXPECT_EQ(card.celsius, 60);
  EXPECT_EQ(card.condition.throttle_reasons, 0x40);
  EXPECT_EQ(card.condition.uncorrected_ecc_errors, 2);
  EXPECT_EQ(card.condition.remap_pending, true);
  EXPECT_EQ(card.condition.remap_failed, false);
  EXPECT_FALSE(read().sm_active);
}

TEST_F(ScriptedNvml, ActivityNeedsTwoSamples) {
  say("GPU-1 sm=80 tensor=40");
  EXPECT_FALSE(read().sm_active);
  const CardReading card = read();
  EXPECT_EQ(card.sm_active, 0.8);
  EXPECT_EQ(card.tensor_active, 0.4);
  EXPECT_FALSE(card.dram_active);
}

TEST_F(ScriptedNvml, TellsWhoWorksAndWhoOnlyHoldsMemory) {
  say("GPU-1 utilization=99 process=11:100:99 process=12:-1:0 graphics=13:22 graphics=11:100");
  const std::vector<GpuProcess> processes = read().processes.value();
  ASSERT_EQ(processes.size(), 3);
  EXPECT_THAT(processes[0], testing::FieldsAre(11, mebibytes(100), 0.99, false));
  EXPECT_THAT(processes[1], testing::FieldsAre(12, std::nullopt, 0.0, false));
  EXPECT_THAT(processes[2], testing::FieldsAre(13, mebibytes(22), 0.0, true));
}

TEST_F(ScriptedNvml, ABusyCardWithoutSamplesCallsNobodyIdle) {
  say("GPU-1 utilization=50 process=11:100:0");
  EXPECT_FALSE(read().processes->at(0).utilization);
  say("GPU-1 utilization=0");
  EXPECT_EQ(read().processes->at(0).utilization, 0.0);
}

TEST_F(ScriptedNvml, ListsMoreProcessesThanItFirstMadeRoomFor) {
  for (int pid = 1; pid <= 100; ++pid) say(fmt::format("GPU-1 process={}:1:1", pid));
  EXPECT_EQ(read().processes->size(), 100);
}

TEST_F(ScriptedNvml, JunkSamplesCallNobodyIdle) {
  for (const std::string junk : {"blank", "wild"}) {
    say("GPU-1 utilization=90 process=11:100:90 junk=" + junk);
    EXPECT_FALSE(read().processes->at(0).utilization) << junk;
  }
}

TEST_F(ScriptedNvml, ReadsTheWiderProcessRecordsOfAnEarly535) {
  use_driver("libnvidia-ml-535.so");
  say("GPU-1 utilization=60 process=11:100:10 process=12:200:20 process=13:300:30");
  EXPECT_THAT(read().processes.value(),
              testing::ElementsAre(testing::FieldsAre(11, mebibytes(100), 0.1, false),
                                   testing::FieldsAre(12, mebibytes(200), 0.2, false),
                                   testing::FieldsAre(13, mebibytes(300), 0.3, false)));
}

TEST_F(ScriptedNvml, AnIntegratedCardHasTheHostsMemoryWhichCountsOnce) {
  say("* name=NVIDIA_GB10 integrated=1 limit=0 process=11:100:0 process=12:200:0");
  const Gpu card = gpus().at(1);
  EXPECT_EQ(card.skipped, "");
  EXPECT_EQ(card.memory, physical_memory());
  EXPECT_FALSE(card.rating);
  EXPECT_FALSE(host_memory({card}));
  EXPECT_EQ(read().memory_used, mebibytes(300));
}

TEST_F(ScriptedNvml, ACardThatIsANumaNodeIsNotHostMemoryAndItsPageCacheIsNotUse) {
  say("GPU-1 numa-node=1 memory=100 cache=40000 process=11:100:0\nGPU-2 numa-node=2");
  EXPECT_EQ(read().memory_used, mebibytes(100));

  const TempDir nodes;
  for (const auto& [node, kibibytes] : {std::pair("node0", 400 << 20), {"node1", 40 << 20}, {"node2", 0}}) {
    std::filesystem::create_directory(nodes.path(node));
    nodes.write(std::string(node) + "/meminfo",
                fmt::format("Node 1 MemTotal:   {} kB\nNode 1 MemFree: 5 kB\n", kibibytes));
  }
  EXPECT_EQ(host_memory(gpus(), gibibytes(440), nodes.root()), gibibytes(400));
}

TEST_F(ScriptedNvml, ACardIsRatedByItsPowerLimitOrElseItsFullName) {
  say("GPU-1 name=NVIDIA_GB200 limit=1200\nGPU-2 name=NVIDIA_H100_PCIe limit=0");
  EXPECT_EQ(gpus().at(0).rating, (GpuWatts{50, 400}));
  EXPECT_EQ(gpus().at(1).rating, (GpuWatts{120, 1200}));
  EXPECT_EQ(gpus().at(2).rating, (GpuWatts{35, 350}));
}

TEST_F(ScriptedNvml, FollowsACardsPlaceInTheFabric) {
  say("GPU-1 fabric=2");
  EXPECT_EQ(read().condition.fabric_trouble, "it waits for Fabric Manager");
  say("GPU-1 fabric=3 fabric-status=999");
  EXPECT_THAT(read().condition.fabric_trouble, testing::HasSubstr("could not register it"));
  say("GPU-1 fabric-status=0");
  EXPECT_EQ(read().condition.fabric_trouble, "");
}

TEST_F(ScriptedNvml, ACorruptInforomIsNoLostCard) {
  say("GPU-1 status=nvmlDeviceGetTotalEccErrors:14");
  const GpuCondition condition = read().condition;
  EXPECT_TRUE(condition.inforom_corrupted);
  EXPECT_EQ(condition.fault, "");
}

TEST_F(ScriptedNvml, ACardIsNotBlamedForAnothersFault) {
  find_card();
  say("GPU-0 lost=1\n* look-up=11 utilization=40");
  EXPECT_EQ(read().condition.fault, "");
  say("* look-up=0");
  const CardReading card = read();
  EXPECT_EQ(card.condition.fault, "");
  EXPECT_EQ(card.utilization, 0.4);
}

TEST_F(ScriptedNvml, ACardThatIsLostBeforeItsFirstReadingIsAFault) {
  find_card();
  say("GPU-1 lost=1");
  EXPECT_EQ(read().condition.fault, "it has fallen off the bus");
}

TEST_F(ScriptedNvml, WhatIsUnsupportedIsUnknownAndNoFault) {
  say("GPU-1 unsupported=all");
  const CardReading card = read();
  EXPECT_FALSE(card.utilization || card.watts || card.celsius || card.processes ||
               card.condition.uncorrected_ecc_errors || card.condition.remap_pending);
  EXPECT_EQ(card.condition.fault, "");
}

TEST_F(ScriptedNvml, AnXidComesOnceAndHasTheErrorCountsReadAtOnce) {
  poll();
  say("GPU-1 ecc=1");
  EXPECT_EQ(read().condition.uncorrected_ecc_errors, 0);
  say("GPU-1 xid=48\nGPU-2 xid=13");
  const SensorNews news = poll();
  EXPECT_THAT(news.xids, testing::ElementsAre(testing::FieldsAre("GPU-1", 48)));
  EXPECT_EQ(news.readings.at(0).condition.uncorrected_ecc_errors, 1);
  EXPECT_TRUE(poll().xids.empty());
}

TEST_F(ScriptedNvml, ALostCardIsAFaultAndKeepsNoOldReading) {
  poll();
  say("GPU-1 lost=1");
  const CardReading card = read();
  EXPECT_EQ(card.condition.fault, "it has fallen off the bus");
  EXPECT_FALSE(card.utilization || card.memory_used || card.processes);
  say("GPU-1 lost=0");
  EXPECT_EQ(read().condition.fault, "");
}

TEST_F(ScriptedNvml, AHangingCardHoldsUpNeitherTheOthersNorTheEnd) {
  say("GPU-0 hang=all");
  std::unique_ptr<SensorSource> source = nvml_source(gpus(), 10ms).value();
  std::map<std::string, int> readings;
  await("readings of the other cards", [&] {
    for (const CardReading& card : source->take_news().readings) ++readings[card.uuid];
    return readings["GPU-1"] >= 3 && readings["GPU-2"] >= 3;
  });
  EXPECT_EQ(readings["GPU-0"], 0);
  source.reset();
}

TEST_F(ScriptedNvml, LostAndMigCardsAreSkippedInTheirPlaces) {
  EXPECT_TRUE(cuda_numbers_agree(gpus()));
  say("GPU-0 mig=1\nGPU-1 lost=1");
  std::vector<Gpu> cards = gpus();
  EXPECT_EQ(cards.at(0).skipped, "it is in MIG mode");
  EXPECT_EQ(cards.at(1).skipped, "NVML cannot read it: GPU is lost");
  EXPECT_EQ(cards.at(2).uuid, "GPU-2");
  EXPECT_EQ(cards.at(2).pci, (PciAddress{.bus = 0x30}));
  EXPECT_FALSE(cuda_numbers_agree(cards));
  EXPECT_TRUE(exclude_gpu(cards, "GPU-1"));
}

TEST_F(ScriptedNvml, CardsAreExcludedByNumberOrUuid) {
  std::vector<Gpu> cards = gpus();
  EXPECT_TRUE(exclude_gpu(cards, "0") && exclude_gpu(cards, "GPU-2"));
  EXPECT_THAT(cards[0].skipped, testing::HasSubstr("excluded"));
  EXPECT_EQ(cards[1].skipped, "");
  EXPECT_THAT(cards[2].skipped, testing::HasSubstr("excluded"));
  EXPECT_TRUE(cuda_numbers_agree(cards));
  EXPECT_THAT(exclude_gpu(cards, "3").error(), testing::HasSubstr("a number below 3"));
  EXPECT_FALSE(exclude_gpu(cards, "GPU-7"));
}

}  // namespace
}  // namespace quoin
