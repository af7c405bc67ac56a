#include "gpu/kernel_lines.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/files.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

// As "Xid 149 0009:01 gate-node", with an action only where the text names one.
std::vector<std::string> errors_in(const std::string& log) {
  KernelLineParser parser;
  std::vector<std::string> errors;
  for (const std::string_view line : split_list(log, "\n")) {
    const std::optional<LoggedError> error = parser.parse(line);
    if (!error) continue;
    errors.push_back(fmt::format("{}Xid {} {:04x}:{:02x}", error->of_switch ? "S" : "", error->code,
                                 error->address.domain, error->address.bus));
    if (const auto finding = finding_in(*error))
      errors.back() += fmt::format(" {}", kXidActionNames.at(static_cast<std::size_t>(finding->action)));
  }
  return errors;
}

std::map<std::string, int> tally_of(const std::string& path) {
  std::map<std::string, int> tally;
  for (const std::string& error : errors_in(contents_of(path))) ++tally[error];
  return tally;
}

TEST(KernelLines, GiveXidsWhateverTheirPrefixAndAge) {
  EXPECT_THAT(errors_in("NVRM: Xid (0000:0a:00): 8, Channel 3\n"
                        "[ 12.5] NVRM: Xid (PCI:0002:C1:00): 31, pid=7, Ch 1\n"
                        "4,90,1000,-;NVRM: Xid (PCI:0000:3b:00): 48, pid='<unknown>', name=<unknown>, DBE"),
              ElementsAre("Xid 8 0000:0a", "Xid 31 0002:c1", "Xid 48 0000:3b"));
}

TEST(KernelLines, GiveAnXid79ThatIsNotCalledOne) {
  EXPECT_THAT(errors_in("NVRM: GPU 0000:18:00.0: GPU has fallen off the bus.\n"
                        "NVRM: The NVIDIA GPU 0001:29:00.0\n"
                        "NVRM: (PCI ID: 10de:2330) installed in this system has\n"
                        "NVRM: fallen off the bus and is not responding to commands.\n"
                        "4,9,1,-;NVRM: The NVIDIA GPU 0000:2a:00.0\\x0aNVRM: fallen off the bus and is not"),
              ElementsAre("Xid 79 0000:18", "Xid 79 0001:29", "Xid 79 0000:2a"));
}

TEST(KernelLines, AreJudgedByTheirTextWhereTheNumberIsNotEnough) {
  EXPECT_THAT(
      errors_in("NVRM: Xid (PCI:0001:01:00): 146, pid=1, name=a, TLW  Fatal   XC0 i0 Link -1 (0x1 0x2)\n"
                "NVRM: Xid (PCI:0001:01:00): 146, pid=1, name=a,  Fatal x, TLW Nonfatal XC0 i0 Link 1 (0x1)\n"
                "NVRM: Xid (PCI:0001:01:00): 154, changed from 0x0 (None) to 0x2 (Node Reboot Required)\n"
                "NVRM: Xid (PCI:0001:01:00): 154, changed from 0x1 (GPU Reset Required) to 0x0 (None)\n"
                "nvidia-nvswitch1: SXid (PCI:0000:07:00.0): 22003, Non-fatal, Link 2\n"
                "nvidia-nvswitch1: SXid (PCI:0000:07:00.0): 22003, Data {0x1}"),
      ElementsAre("Xid 146 0001:01 gate-node", "Xid 146 0001:01", "Xid 154 0001:01 gate-node",
                  "Xid 154 0001:01", "SXid 22003 0000:07 gate-node"));
}

TEST(KernelLines, ThatAreCutShortGiveNothing) {
  EXPECT_THAT(errors_in("NVRM: Xid (\nNVRM: Xid (PCI:0000:3b\nNVRM: Xid (PCI:0000:3b:00): \n"
                        "NVRM: Xid (PCI:0000:3b:00): 99999999999999, x\nNVRM: fallen off the bus"),
              IsEmpty());
}

TEST(KernelLines, OfEachCaptureGiveItsKnownReading) {
  REQUIRE_OUTSIDE_DATA(forms, "gpu-captures/kernel-log/line-forms.log");
  const auto tally = [&](const char* name) {
    return tally_of(std::filesystem::path(forms).replace_filename(name));
  };
  EXPECT_THAT(errors_in(contents_of(forms)),
              ElementsAre("Xid 79 0000:05", "Xid 79 0000:01", "Xid 14 0000:03", "Xid 79 0000:05",
                          "SXid 12028 0000:05 ignore", "SXid 20034 0000:00 gate-node", "Xid 145 0018:01"));
  EXPECT_THAT(tally("xid13-43-app-storm.log"),
              ElementsAre(Pair("Xid 13 0000:38", 629), Pair("Xid 43 0000:38", 7)));
  EXPECT_THAT(tally("xid48-63-94-ecc.log"),
              ElementsAre(Pair("Xid 48 0000:19", 1), Pair("Xid 63 0000:19", 1), Pair("Xid 94 0000:19", 9)));
  EXPECT_THAT(tally("xid119-gsp-timeout.log"), ElementsAre(Pair("Xid 119 0000:9b", 5)));
  EXPECT_THAT(tally("xid149-154-nvlink5.log"),
              ElementsAre(Pair("Xid 149 0008:01 gate-node", 2), Pair("Xid 149 0009:01 gate-node", 3),
                          Pair("Xid 154 0008:01 gate-gpu", 1), Pair("Xid 154 0009:01 gate-gpu", 1),
                          Pair("Xid 154 0018:01 gate-gpu", 1), Pair("Xid 154 0019:01 gate-gpu", 1)));
  EXPECT_THAT(tally("fabricmanager-sxid12028.log"), ElementsAre(Pair("SXid 12028 0000:86 ignore", 1)));
  EXPECT_THAT(tally("kmsg-benign.log"), IsEmpty());
}

}  // namespace
}  // namespace quoin
