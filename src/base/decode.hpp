#pragma once

#include <bit>
#include <memory>
#include <optional>

#include "base/input_file.hpp"

// Each turns another encoding into UTF-8.
namespace quoin {

// By its byte-order mark, or by the zero beside most letters. Unset if it is not UTF-16.
std::optional<std::endian> utf16_order(std::string_view head);
std::unique_ptr<ByteSource> decode_utf16(std::unique_ptr<ByteSource> source, std::endian order);

// Keeps what is UTF-8, and reads any other byte as Windows-1252, which includes Latin-1's letters.
std::unique_ptr<ByteSource> decode_stray_bytes(std::unique_ptr<ByteSource> source);

}  // namespace quoin
