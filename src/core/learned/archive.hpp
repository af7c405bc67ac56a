#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

// The bytes of a snapshot of what was learned.
namespace quoin::core::inline learned {

static_assert(std::endian::native == std::endian::little, "snapshots hold numbers as they lie in memory");

template <typename T>
concept Archivable = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

class ArchiveWriter {
 public:
  template <Archivable T>
  void put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put_text(std::string_view text) {
    put(text.size());
    bytes_ += text;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Past the end it gives empty values, and is no longer good().
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}

  template <Archivable T>
  T get() {
    T value{};
    if (const std::string_view bytes = take(sizeof value); good_)
      std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
  std::string_view get_text() { return take(get<std::size_t>()); }

  [[nodiscard]] bool good() const { return good_; }

 private:
  std::string_view take(std::size_t size) {
    good_ = good_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool good_ = true;
};

}  // namespace quoin::core::inline learned
