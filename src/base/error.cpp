#include "base/error.hpp"

#include <cstdio>
#include <cstdlib>

namespace quoin::inline base {

void abort_on_bug(const char* broken, std::source_location where) {
  fmt::print(stderr, "quoin: internal error at {}:{}: expected that {}\n", where.file_name(), where.line(),
             broken);
  std::abort();
}

}  // namespace quoin::inline base
