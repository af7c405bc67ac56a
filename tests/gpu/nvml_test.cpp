#include "gpu/nvml.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "support/program.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

Result<Nvml> stand_in_with(const char* fault) {
  setenv("STAND_IN_NVML", fault, 1);
  const auto library = std::filesystem::path(quoin_binary()).parent_path() / "stand-in/libnvidia-ml.so.1";
  return Nvml::load(library);
}

Result<std::vector<Gpu>> gpus_with_fault(const char* fault) {
  return stand_in_with(fault).and_then([](const Nvml& nvml) { return nvml.gpus(); });
}

std::vector<DeviceSet> links_with(const char* fault) {
  return link_sets(stand_in_with(fault)->paths().value());
}

auto has_uuid(const char* uuid) { return Field(&Gpu::uuid, uuid); }

TEST(Nvml, NumbersCardsInPciBusOrder) {
  const std::vector<Gpu> gpus = gpus_with_fault("").value();
  ASSERT_THAT(gpus, ElementsAre(has_uuid("GPU-first"), has_uuid("GPU-second"), has_uuid("GPU-third")));
  EXPECT_EQ(gpus[0].model, "A100");
  EXPECT_EQ(gpus[0].memory, gibibytes(40));
}

TEST(Nvml, LeavesOutACardThatWeMayNotUse) {
  EXPECT_THAT(gpus_with_fault("forbidden").value(),
              ElementsAre(has_uuid("GPU-first"), has_uuid("GPU-third")));
}

TEST(Nvml, SaysWhyItCannotStart) {
  EXPECT_THAT(gpus_with_fault("no-driver").error(), HasSubstr("Driver Not Loaded"));
  EXPECT_THAT(Nvml::load("libno-such-nvml.so").error(), HasSubstr("libno-such-nvml.so"));
  EXPECT_THAT(Nvml::load("libm.so.6").error(), HasSubstr("lacks nvml"));
}

TEST(GpuLinks, CardsBehindOneSwitchShareASetAtEachDistanceFromThere) {
  EXPECT_EQ(links_with(""), std::vector(3, DeviceSet{0, 1}));
}

TEST(GpuLinks, NvlinkOutweighsPcie) {
  const std::vector<DeviceSet> links = links_with("bridge");
  EXPECT_GT(std::ranges::count(links, DeviceSet{1, 2}), std::ranges::count(links, DeviceSet{0, 1}));
}

TEST(GpuLinks, AreNoneIfAllAreEqualOrUnknown) {
  EXPECT_TRUE(links_with("mute").empty());
  EXPECT_TRUE(link_sets(GpuPaths(4, std::vector(4, GpuPath{PcieDistance::host_bridge, true}))).empty());
}

TEST(GpuLinks, InAMeshJoinOnlyNeighbours) {
  GpuPaths ring(4, std::vector<GpuPath>(4));
  for (int gpu = 0; gpu < 4; ++gpu) ring[gpu][(gpu + 1) % 4].nvlink = ring[(gpu + 1) % 4][gpu].nvlink = true;
  const std::vector<DeviceSet> links = link_sets(ring);
  EXPECT_EQ(std::set(links.begin(), links.end()), (std::set<DeviceSet>{{0, 1}, {1, 2}, {2, 3}, {0, 3}}));
}

TEST(GpuModel, IsWhatPeopleCallTheCard) {
  EXPECT_EQ(model_of_product("NVIDIA H100 80GB HBM3"), "H100");
  EXPECT_EQ(model_of_product("Tesla V100-SXM2-32GB"), "V100");
  EXPECT_EQ(model_of_product("NVIDIA L40S"), "L40S");
  EXPECT_EQ(model_of_product("NVIDIA RTX A6000"), "A6000");
  EXPECT_EQ(model_of_product("NVIDIA GeForce RTX 4090"), "RTX4090");
}

TEST(GpuModel, HasAVariantForEachProductButNotForEachSizeOfMemory) {
  EXPECT_EQ(variant_of_product("NVIDIA H100 80GB HBM3"), "H100");
  EXPECT_EQ(variant_of_product("NVIDIA H100 PCIe"), "H100-PCIE");
  EXPECT_EQ(variant_of_product("NVIDIA A100-PCIE-40GB"), variant_of_product("NVIDIA A100 80GB PCIe"));
  EXPECT_NE(variant_of_product("Quadro RTX 6000"), variant_of_product("NVIDIA RTX 6000 Ada Generation"));
  EXPECT_EQ(variant_of_product("NVIDIA GeForce RTX 4070 Ti SUPER"), "RTX-4070-TI-SUPER");
}

}  // namespace
}  // namespace quoin
