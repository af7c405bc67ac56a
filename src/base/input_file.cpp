#include "base/input_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <vector>

#include "base/format.hpp"
#include "base/lookahead.hpp"
#include "base/text.hpp"
#include "base/unpack.hpp"

namespace quoin::inline base {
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

std::unique_ptr<Lookahead> peek_at(std::unique_ptr<ByteSource> source) {
  constexpr std::size_t kLongestSignature = 8;
  return std::make_unique<Lookahead>(std::move(source), kLongestSignature);
}

void refuse_other_archives(const std::string& path, std::string_view head) {
  constexpr auto kSignatures = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"PK\x03\x04", "the file is a zip archive or a spreadsheet; unpack it, or export it as text"},
      {"BZh9", "the file is packed with bzip2; use gzip or zstd"},
      {"\xfd"
       "7zXZ",
       "the file is packed with xz; use gzip or zstd"},
  });
  for (const auto& [signature, cause] : kSignatures) {
    if (head.starts_with(signature)) throw InputError(path, 1, cause);
  }
}

}  // namespace

std::unique_ptr<ByteSource> open_text(const std::string& path, const Encoding& encoding) {
  auto source = peek_at(std::make_unique<FileSource>(path));
  if (source->head().starts_with("\x1f\x8b")) {
    source = peek_at(unpack_gzip(std::move(source)));
  } else if (source->head().starts_with("\x28\xb5\x2f\xfd") ||
             source->head().starts_with("\x50\x2a\x4d\x18")) {
    // The second is the skippable frame that pzstd puts first.
    source = peek_at(unpack_zstd(std::move(source)));
  }
  refuse_other_archives(path, source->head());
  source = peek_at(to_utf8(std::move(source), path, encoding));
  if (source->head().find('\0') != std::string_view::npos)
    throw InputError(path, 1, "the file holds zero bytes, so it is not text. If it is, give --encoding");
  return source;
}

std::string read_text(const std::string& path, std::size_t most, const Encoding& encoding) {
  const std::unique_ptr<ByteSource> source = open_text(path, encoding);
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

}  // namespace quoin::inline base
