#include <gmock/gmock.h>

#include <random>

#include "kube/learned/config_map.hpp"

namespace quoin::kube {
namespace {

TEST(PackedSnapshot, ComesBackWhateverItsPadding) {
  for (const std::string& snapshot : {std::string(), std::string("a"), std::string("a\0", 2),
                                      std::string("abc"), std::string(5'000'000, 'x')}) {
    EXPECT_TRUE(unpack_snapshot(pack_snapshot(snapshot).value()) == snapshot) << snapshot.size();
  }
}

TEST(PackedSnapshot, OneTooLargeForAConfigMapIsRefused) {
  std::mt19937 random(1);
  std::string noise(1 << 20, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());

  EXPECT_THAT(pack_snapshot(noise).error(), testing::HasSubstr("ConfigMap"));
}

TEST(PackedSnapshot, ADamagedOneIsRefused) {
  const std::string whole = pack_snapshot("what was learned").value();

  for (const std::string& packed :
       {std::string(), std::string("!"), std::string("AAAA"), whole.substr(0, 16)})
    EXPECT_FALSE(unpack_snapshot(packed)) << packed;
}

}  // namespace
}  // namespace quoin::kube
