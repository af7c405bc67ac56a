#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace quoin::inline live {

// That many bytes from the system's generator, in hexadecimal.
std::string random_secret(std::size_t bytes = 32);

// SHA-256, in hexadecimal. A random secret is too long to guess, so it needs neither salt nor a slow hash.
std::string digest_of(std::string_view secret);

// Equality whose running time does not tell where the two differ.
bool same_secret(std::string_view one, std::string_view other);

}  // namespace quoin::inline live
