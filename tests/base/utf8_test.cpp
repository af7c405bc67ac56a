#include <gtest/gtest.h>

#include "base/format.hpp"
#include "base/text.hpp"

namespace quoin {
namespace {

TEST(ValidUtf8, KeepsCharactersOfEveryLength) {
  const std::string text = "a\u00e9\u20ac\U0010FFFF";
  EXPECT_EQ(valid_utf8(text), text);
}

TEST(ValidUtf8, ReplacesWhatIsMalformed) {
  EXPECT_EQ(valid_utf8("a\xff!"), "a\uFFFD!");
  EXPECT_EQ(valid_utf8("\xe2\x82"), "\uFFFD") << "cut short";
  EXPECT_EQ(valid_utf8("\xc0\xaf"), "\uFFFD\uFFFD") << "overlong";
  EXPECT_EQ(valid_utf8("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD") << "a surrogate";
  EXPECT_EQ(valid_utf8("\xf4\x90\x80\x80"), "\uFFFD\uFFFD\uFFFD\uFFFD") << "past the last character";
}

TEST(Printable, EscapesWhatCouldDriveATerminal) {
  EXPECT_EQ(printable("é\x1b\x7f\u009b\u202e\u2066\xe2\x82!"), R"(é\x1b\x7f\x9b\u202e\u2066\xe2\x82!)");
}

TEST(FirstBytes, NeverCutsACharacter) {
  EXPECT_EQ(first_bytes("a€", 3), "a");
  EXPECT_EQ(first_bytes("a€", 4), "a€");
}

}  // namespace
}  // namespace quoin
