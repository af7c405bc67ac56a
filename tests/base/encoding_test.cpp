#include <gmock/gmock.h>
#include <unicode/unistr.h>

#include <set>

#include "base/input_file.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string saved_as(const char* encoding, const std::string& text) {
  const icu::UnicodeString characters = icu::UnicodeString::fromUTF8(text);
  std::string bytes(4 * text.size(), '\0');
  bytes.resize(characters.extract(0, characters.length(), bytes.data(), bytes.size(), encoding));
  return bytes;
}

class Decoding : public testing::Test {
 protected:
  std::string read(const std::string& bytes, std::optional<std::string> name = {}) {
    return read_text(TempDir().write("input", bytes), 1 << 22,
                     {std::move(name), [this](auto&, auto& note) { notes_.push_back(note); }});
  }

  std::vector<std::string> notes_;
};

TEST_F(Decoding, ReadsUnicodeWithOrWithoutAMarkWhateverIsNamed) {
  std::string text = "user,gpus\n";
  while (text.size() < 500'000) text += "Иван 🚀,1\n";
  for (const char* form : {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE"}) {
    for (const char* mark : {"", "\ufeff"}) {
      EXPECT_TRUE(read(saved_as(form, mark + text)) == text) << form;
      EXPECT_TRUE(read(saved_as(form, mark + text), "cp1251") == text) << form;
    }
  }
  EXPECT_THAT(notes_, IsEmpty());
}

TEST_F(Decoding, ReadsUtf16WithoutAMarkThatBeginsInAnotherScript) {
  for (const char* text : {"Идентификаторзадачи,submit,duration\nA,0,60\n",
                           "第一季度图形处理器集群作业历史记录导出\nsubmit,duration\n0,60\n"}) {
    for (const char* form : {"UTF-16LE", "UTF-16BE"}) EXPECT_EQ(read(saved_as(form, text)), text) << form;
  }
}

TEST_F(Decoding, ReadsOtherFilesAsWindows1252AndNamesTheFlag) {
  EXPECT_EQ(read("Zo\xeb;1\xa0"
                 "200;\x80"),
            "Zoë;1\u00a0200;€");
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("--encoding")));
}

TEST_F(Decoding, ReadsTheEncodingThatIsNamed) {
  EXPECT_EQ(read("user\n\xc8\xe2\xe0\xed\n", "cp1251"), "user\nИван\n");
  EXPECT_EQ(read("\x83\x7c|1", "Shift_JIS"), "ポ|1") << "its second byte is a pipe";
  EXPECT_THAT(notes_, IsEmpty());
}

TEST_F(Decoding, JudgesByTheFirstLetterBeyondAsciiWhereverItStands) {
  for (const std::size_t size : {65'534, 65'535, 65'536, 300'000}) {
    const std::string ascii(size, 'x');
    EXPECT_TRUE(read(ascii + "é") == ascii + "é") << size;
    EXPECT_TRUE(read(ascii + "\xe9") == ascii + "é") << size;
  }
}

TEST_F(Decoding, GivesEachByteATextOfItsOwn) {
  std::set<std::string> by_default;
  std::set<std::string> after_a_mark;
  for (int byte = 0x80; byte <= 0xff; ++byte) {
    const std::string name = {'a', static_cast<char>(byte), '\n'};
    by_default.insert(read(name));
    after_a_mark.insert(read("\ufeff" + name));
  }
  EXPECT_EQ(by_default.size(), 128);
  EXPECT_EQ(after_a_mark.size(), 128);
}

TEST_F(Decoding, ShowsStrayBytesInUnicodeAndSaysSoOnce) {
  EXPECT_EQ(read("\ufeffZoë,Zo\xeb,Zo\xe9"), "Zoë,Zo%XEB,Zo%XE9");
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("not UTF-8")));
}

TEST_F(Decoding, RefusesWhatIsCutOrIsNotText) {
  EXPECT_THAT(input_error_of([&] { read(saved_as("UTF-16LE", "\ufeffuser\nada") + "m"); }),
              HasSubstr("the UTF-16LE text is truncated"));
  EXPECT_THAT(input_error_of([&] {
                read(
                    std::string("\x7f"
                                "ELF\2\1\1\0\0\0\0\0\0\0",
                                14));
              }),
              HasSubstr("zero bytes"));
}

TEST(EncodingName, MustBeKnown) {
  EXPECT_TRUE(check_encoding("Latin1"));
  EXPECT_FALSE(check_encoding(""));
  EXPECT_THAT(refusal_of(check_encoding("klingon")), HasSubstr("'klingon' is not an encoding"));
}

}  // namespace
}  // namespace quoin
