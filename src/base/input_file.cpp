#include "base/input_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>
#include <vector>

#include "base/decode.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "base/unpack.hpp"

namespace quoin {
namespace {

class FileSource : public ByteSource {
 public:
  explicit FileSource(const std::string& path) : file_(std::fopen(path.c_str(), "rbe")) {
    if (!file_) throw InputError(fmt::format("{}: cannot open: {}", path, std::strerror(errno)));
  }

  Result<std::string_view> next() override {
    const std::size_t size = std::fread(buffer_.data(), 1, buffer_.size(), file_.get());
    if (std::ferror(file_.get()) != 0) return failure("cannot read: {}", std::strerror(errno));
    return std::string_view(buffer_.data(), size);
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::unique_ptr<std::FILE, Close> file_;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
};

// Shows its first piece before it is read, since a pipe cannot be rewound.
class PeekedSource : public ByteSource {
 public:
  PeekedSource(std::unique_ptr<ByteSource> source, const std::string& path) : source_(std::move(source)) {
    const Result<std::string_view> first = source_->next();
    if (!first) throw InputError(path, 1, first.error());
    head_ = *first;
  }

  [[nodiscard]] std::string_view head() const { return head_; }
  void skip_prefix(std::string_view prefix) {
    if (head_.starts_with(prefix)) head_.remove_prefix(prefix.size());
  }
  Result<std::string_view> next() override {
    return head_.empty() ? source_->next() : std::exchange(head_, {});
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string_view head_;
};

std::optional<std::string_view> why_not_text(std::string_view head) {
  constexpr auto kSignatures = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"PK\x03\x04", "the file is a zip archive or a spreadsheet; unpack it, or export it as text"},
      {"BZh9", "the file is packed with bzip2; use gzip or zstd"},
      {"\xfd"
       "7zXZ",
       "the file is packed with xz; use gzip or zstd"},
  });
  for (const auto& [signature, cause] : kSignatures) {
    if (head.starts_with(signature)) return cause;
  }
  if (head.find('\0') != std::string_view::npos)
    return "the file is not text in UTF-8, UTF-16 or Latin-1: it holds zero bytes";
  return std::nullopt;
}

}  // namespace

std::unique_ptr<ByteSource> open_text(const std::string& path) {
  auto source = std::make_unique<PeekedSource>(std::make_unique<FileSource>(path), path);
  if (source->head().starts_with("\x1f\x8b")) {
    source = std::make_unique<PeekedSource>(unpack_gzip(std::move(source)), path);
  } else if (source->head().starts_with("\x28\xb5\x2f\xfd") ||
             source->head().starts_with("\x50\x2a\x4d\x18")) {
    // The second is the skippable frame that pzstd puts first.
    source = std::make_unique<PeekedSource>(unpack_zstd(std::move(source)), path);
  }
  if (const std::optional<std::endian> order = utf16_order(source->head()))
    source = std::make_unique<PeekedSource>(decode_utf16(std::move(source), *order), path);
  if (const auto cause = why_not_text(source->head())) throw InputError(path, 1, *cause);
  source->skip_prefix("\xef\xbb\xbf");
  return decode_stray_bytes(std::move(source));
}

std::string read_text(const std::string& path, std::size_t most) {
  const std::unique_ptr<ByteSource> source = open_text(path);
  std::string text;
  while (true) {
    Result<std::string_view> piece = source->next();
    if (piece && text.size() + piece->size() > most) {
      piece = failure("the file is larger than {}", describe_bytes(Bytes(static_cast<std::int64_t>(most))));
    }
    if (!piece) throw InputError(path, std::ranges::count(text, '\n') + 1, piece.error());
    if (piece->empty()) return text;
    text += *piece;
  }
}

bool says_synthetic(std::string_view comment) {
  comment.remove_prefix(std::min(comment.find_first_not_of("# \t"), comment.size()));
  return lowercase(comment).starts_with("synthetic");
}

}  // namespace quoin
