#include "base/encoding.hpp"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include <array>
#include <span>
#include <vector>

#include "base/input_file.hpp"
#include "base/text.hpp"

namespace quoin::inline base {
namespace {

// A zero does not count, since it may be half of a UTF-16 character.
bool is_ascii(std::string_view bytes) {
  unsigned char bits = 0;
  for (const char byte : bytes) bits |= static_cast<unsigned char>(byte | (byte - 1));
  return bits < 0x80;
}

// The form of Unicode that ICU finds, or null. Its guesses at other encodings need prose, and not a table.
const char* unicode_form(std::string_view bytes, std::int32_t& mark_size) {
  constexpr int kConfidenceWithoutEvidence = 15;
  UErrorCode status = U_ZERO_ERROR;
  const char* marked =
      ucnv_detectUnicodeSignature(bytes.data(), static_cast<std::int32_t>(bytes.size()), &mark_size, &status);
  if (marked != nullptr) return marked;
  // ICU knows UTF-16 by the ASCII in its first few characters, which a title may lack and a line end has.
  if (const std::size_t line_end = bytes.find('\n');
      line_end < bytes.size() && bytes.find('\0') < bytes.size())
    bytes.remove_prefix(line_end - line_end % 4);
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<std::int32_t>(bytes.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    const char* name = ucsdet_getName(match, &status);
    const bool likely = ucsdet_getConfidence(match, &status) > kConfidenceWithoutEvidence;
    if (likely && std::string_view(name).starts_with("UTF-")) return name;
  }
  return nullptr;
}

class Decoder : public ByteSource {
 public:
  Decoder(std::unique_ptr<ByteSource> source, std::string path, Encoding encoding)
      : source_(std::move(source)), path_(std::move(path)), encoding_(std::move(encoding)) {}

  Result<std::string_view> next() override {
    while (true) {
      if (pending_.empty()) {
        Result<std::string_view> piece = source_->next();
        if (!piece || (from_.isNull() && !encoding_.name && is_ascii(*piece))) return piece;
        pending_ = *piece;
      }
      if (from_.isNull()) {
        // With the next piece, so that ICU sees the whole of a character that this one cuts.
        sample_ = pending_;
        Result<std::string_view> piece = source_->next();
        if (!piece) return piece;
        pending_ = sample_.append(*piece);
        open_converters();
      }
      const bool at_end = pending_.empty();
      Result<std::string_view> text = convert(at_end);
      if (!text || !text->empty() || at_end) return text;
    }
  }

 private:
  void open_converters() {
    std::int32_t mark_size = 0;
    const char* unicode = unicode_form(pending_, mark_size);
    pending_.remove_prefix(mark_size);
    name_ = unicode != nullptr ? unicode : encoding_.name.value_or("Windows-1252");
    if (unicode == nullptr && !encoding_.name) {
      encoding_.on_doubt(path_,
                         "The file is not Unicode, and is read as Windows-1252. If names look garbled, give "
                         "its encoding, as in --encoding cp1251.");
    }
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(name_.c_str(), &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(from_.getAlias(), escape, this, nullptr, nullptr, &status);
    if (U_FAILURE(status) != 0)
      throw InputError(fmt::format("cannot read {}: {}", name_, u_errorName(status)));
  }

  Result<std::string_view> convert(bool at_end) {
    char* out = text_.data();
    const char* in = at_end ? "" : pending_.data();
    const char* in_end = in + pending_.size();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, out + text_.size(), &in, in_end, pivot_.begin(),
                   &pivot_read_, &pivot_written_, pivot_.end(), 0, static_cast<UBool>(at_end), &status);
    pending_ = {in, in_end};
    if (status == U_TRUNCATED_CHAR_FOUND) return failure("the {} text is truncated", name_);
    if (U_FAILURE(status) != 0 && status != U_BUFFER_OVERFLOW_ERROR)
      return failure("cannot read {}: {}", name_, u_errorName(status));
    return std::string_view(text_.data(), out);
  }

  // A byte that is no character becomes a text such as %XEB, so that names which differ still do.
  static void escape(const void* decoder, UConverterToUnicodeArgs* to, const char* bytes, std::int32_t size,
                     UConverterCallbackReason reason, UErrorCode* status) {
    const bool is_cut = *status == U_TRUNCATED_CHAR_FOUND && ucnv_getMinCharSize(to->converter) > 1;
    if (reason > UCNV_IRREGULAR || is_cut) return;
    UCNV_TO_U_CALLBACK_ESCAPE(nullptr, to, bytes, size, reason, status);
    const auto& self = *static_cast<const Decoder*>(decoder);
    if (std::exchange(self.noted_escapes_, true)) return;
    self.encoding_.on_doubt(
        self.path_, fmt::format("Some bytes are not {}, and names show them as %XEB and the like. Save the "
                                "whole file as UTF-8, or in the encoding that --encoding names.",
                                self.name_));
  }

  std::unique_ptr<ByteSource> source_;
  std::string path_;
  Encoding encoding_;
  std::string name_;
  mutable bool noted_escapes_ = false;
  std::string sample_;
  std::string_view pending_;
  std::vector<char> text_ = std::vector<char>(1 << 17);
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
};

}  // namespace

Result<void> check_encoding(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  if (!name.empty() && icu::LocalUConverterPointer(ucnv_open(name.c_str(), &status)).isValid() != 0)
    return {};
  return failure("{} is not an encoding, such as cp1251, latin2, shift_jis or gbk", in_quotes(name));
}

std::unique_ptr<ByteSource> to_utf8(std::unique_ptr<ByteSource> source, const std::string& path,
                                    const Encoding& encoding) {
  return std::make_unique<Decoder>(std::move(source), path, encoding);
}

}  // namespace quoin::inline base
