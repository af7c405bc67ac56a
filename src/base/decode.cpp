#include "base/decode.hpp"

#include <algorithm>
#include <array>

#include "base/utf8.hpp"

namespace quoin {
namespace {

class Utf16Source : public ByteSource {
 public:
  Utf16Source(std::unique_ptr<ByteSource> source, std::endian order)
      : source_(std::move(source)), order_(order) {}

  Result<std::string_view> next() override {
    for (text_.clear(); text_.empty();) {
      Result<std::string_view> piece = source_->next();
      if (!piece) return piece;
      if (piece->empty()) return bytes_.empty() ? piece : failure("the UTF-16 text is truncated");
      bytes_ += *piece;
      decode_whole_characters();
    }
    return text_;
  }

 private:
  [[nodiscard]] char32_t unit_at(std::size_t at) const {
    const char32_t first = static_cast<unsigned char>(bytes_[at]);
    const char32_t second = static_cast<unsigned char>(bytes_[at + 1]);
    return order_ == std::endian::big ? first << 8 | second : second << 8 | first;
  }

  void decode_whole_characters() {
    std::size_t at = 0;
    for (; at + 2 <= bytes_.size(); at += 2) {
      char32_t code = unit_at(at);
      const bool leads_pair = (code & 0xfc00) == 0xd800;
      if (leads_pair && at + 4 > bytes_.size()) break;
      if (leads_pair && (unit_at(at + 2) & 0xfc00) == 0xdc00) {
        at += 2;
        code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(at) & 0x3ff));
      } else if ((code & 0xf800) == 0xd800) {
        code = U'\uFFFD';
      }
      append_utf8(text_, code);
    }
    bytes_.erase(0, at);
  }

  std::unique_ptr<ByteSource> source_;
  std::endian order_;
  std::string bytes_;
  std::string text_;
};

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

char32_t from_windows_1252(unsigned char byte) {
  constexpr std::u16string_view kFrom0x80 = u"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
  static_assert(kFrom0x80.size() == 0x20);
  return byte < 0xa0 ? kFrom0x80[byte - 0x80] : byte;
}

class StrayByteSource : public ByteSource {
 public:
  explicit StrayByteSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  Result<std::string_view> next() override {
    for (text_.clear(); text_.empty();) {
      Result<std::string_view> piece = source_->next();
      if (!piece || (bytes_.empty() && is_ascii(*piece))) return piece;
      bytes_ += *piece;
      decode(piece->empty());
    }
    return text_;
  }

 private:
  void decode(bool at_end) {
    constexpr std::size_t kLongestCharacter = 4;
    std::string_view rest = bytes_;
    while (!rest.empty()) {
      const std::size_t length = utf8_length(rest);
      if (length > 0) {
        text_ += rest.substr(0, length);
      } else if (at_end || rest.size() >= kLongestCharacter) {
        append_utf8(text_, from_windows_1252(static_cast<unsigned char>(rest.front())));
      } else {
        break;  // The next piece may complete it.
      }
      rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
    bytes_.erase(0, bytes_.size() - rest.size());
  }

  std::unique_ptr<ByteSource> source_;
  std::string bytes_;
  std::string text_;
};

}  // namespace

std::optional<std::endian> utf16_order(std::string_view head) {
  if (head.starts_with("\xff\xfe")) return std::endian::little;
  if (head.starts_with("\xfe\xff")) return std::endian::big;
  head = head.substr(0, 512);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t at = 0; at < head.size(); ++at) zeros.at(at % 2) += head[at] == '\0' ? 1 : 0;
  if (std::max(zeros[0], zeros[1]) <= head.size() / 4 || std::min(zeros[0], zeros[1]) > head.size() / 16)
    return std::nullopt;
  return zeros[0] > zeros[1] ? std::endian::big : std::endian::little;
}

std::unique_ptr<ByteSource> decode_utf16(std::unique_ptr<ByteSource> source, std::endian order) {
  return std::make_unique<Utf16Source>(std::move(source), order);
}

std::unique_ptr<ByteSource> decode_stray_bytes(std::unique_ptr<ByteSource> source) {
  return std::make_unique<StrayByteSource>(std::move(source));
}

}  // namespace quoin
