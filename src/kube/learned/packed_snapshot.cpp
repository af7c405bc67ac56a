#include "kube/learned/packed_snapshot.hpp"

#include <openssl/evp.h>
#include <zstd.h>

#include <vector>

#include "base/format.hpp"

namespace quoin::kube::inline learned {
namespace {

constexpr std::size_t kLargestPackedSnapshot = 1'000 << 10;  // A ConfigMap holds 1 MiB.
constexpr std::size_t kLargestSnapshot = 256 << 20;

}  // namespace

Result<std::string> pack_snapshot(std::string_view snapshot) {
  std::vector<unsigned char> small(ZSTD_compressBound(snapshot.size()));
  const std::size_t size =
      ZSTD_compress(small.data(), small.size(), snapshot.data(), snapshot.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) return failure("{}", ZSTD_getErrorName(size));
  if (size > kLargestPackedSnapshot) {
    return failure("it takes {} compressed, and a ConfigMap holds under 1Mi",
                   describe_bytes(Bytes(static_cast<std::int64_t>(size))));
  }
  std::vector<unsigned char> text((size + 2) / 3 * 4 + 1);
  const int length = EVP_EncodeBlock(text.data(), small.data(), static_cast<int>(size));
  return std::string(text.begin(), text.begin() + length);
}

Result<std::string> unpack_snapshot(std::string_view packed) {
  const std::vector<unsigned char> text(packed.begin(), packed.end());
  std::vector<unsigned char> small(text.size());
  const int padded =
      text.empty() ? -1 : EVP_DecodeBlock(small.data(), text.data(), static_cast<int>(text.size()));
  if (padded < 0) return failure("it is not base64");
  const std::size_t size = ZSTD_findFrameCompressedSize(small.data(), padded);
  if (ZSTD_isError(size) != 0) return failure("{}", ZSTD_getErrorName(size));
  const auto whole = ZSTD_getFrameContentSize(small.data(), size);
  if (whole > kLargestSnapshot) return failure("its size is unknown, or too large");
  std::string snapshot(whole, '\0');
  const std::size_t result = ZSTD_decompress(snapshot.data(), snapshot.size(), small.data(), size);
  if (ZSTD_isError(result) != 0) return failure("{}", ZSTD_getErrorName(result));
  return snapshot;
}

}  // namespace quoin::kube::inline learned
