#include "base/unpack.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <span>
#include <vector>

namespace quoin::inline base {
namespace {

struct UnpackStep {
  std::size_t used = 0;
  std::size_t made = 0;
  bool archive_ended = false;
};

class GzipCodec {
 public:
  static constexpr std::string_view kName = "gzip";

  GzipCodec() {
    constexpr int kExpectGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kExpectGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  GzipCodec(const GzipCodec&) = delete;
  GzipCodec& operator=(const GzipCodec&) = delete;
  ~GzipCodec() { inflateEnd(&stream_); }

  Result<UnpackStep> step(std::string_view in, std::span<char> out) {
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END) {
      return failure("{}", stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    if (status == Z_STREAM_END) inflateReset(&stream_);
    return UnpackStep{in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == Z_STREAM_END};
  }

 private:
  z_stream stream_{};
};

class ZstdCodec {
 public:
  static constexpr std::string_view kName = "zstd";

  ZstdCodec() {
    if (!context_) throw std::bad_alloc();
  }

  Result<UnpackStep> step(std::string_view in, std::span<char> out) {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) return failure("{}", ZSTD_getErrorName(status));
    return UnpackStep{from.pos, to.pos, status == 0};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

template <typename Codec>
class Unpacker : public ByteSource {
 public:
  explicit Unpacker(std::unique_ptr<ByteSource> packed) : packed_(std::move(packed)) {}

  Result<std::string_view> next() override {
    while (true) {
      if (pending_.empty()) {
        Result<std::string_view> more = packed_->next();
        if (!more || (more->empty() && archive_ended_)) return more;
        pending_ = *more;
      }
      // Even with no input left, the codec may hold output that did not fit last time.
      const Result<UnpackStep> step = codec_.step(pending_, buffer_);
      if (!step) return failure("the {} archive is damaged: {}", Codec::kName, step.error());
      archive_ended_ = step->archive_ended;
      if (pending_.empty() && step->made == 0 && !archive_ended_) {
        return failure("the {} archive is truncated", Codec::kName);
      }
      pending_.remove_prefix(step->used);
      if (step->made > 0) return std::string_view(buffer_.data(), step->made);
    }
  }

 private:
  std::unique_ptr<ByteSource> packed_;
  Codec codec_;
  std::string_view pending_;
  std::vector<char> buffer_ = std::vector<char>(1 << 17);
  bool archive_ended_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> unpack_gzip(std::unique_ptr<ByteSource> packed) {
  return std::make_unique<Unpacker<GzipCodec>>(std::move(packed));
}

std::unique_ptr<ByteSource> unpack_zstd(std::unique_ptr<ByteSource> packed) {
  return std::make_unique<Unpacker<ZstdCodec>>(std::move(packed));
}

}  // namespace quoin::inline base
