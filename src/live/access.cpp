#include "live/access.hpp"

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"

namespace quoin::inline live {

std::string_view to_string(Clearance clearance) {
  constexpr std::array<std::string_view, 5> kNames = {"anyone", "node", "viewer", "user", "admin"};
  return kNames.at(static_cast<std::size_t>(clearance));
}

std::optional<std::string_view> bearer_token_of(const HttpRequest& request) {
  constexpr std::string_view kScheme = "bearer ";
  const auto header = request.headers.find("authorization");
  if (header == request.headers.end() ||
      !equal_ignoring_case(header->second.substr(0, kScheme.size()), kScheme))
    return std::nullopt;
  return trim(std::string_view(header->second).substr(kScheme.size()));
}

void require_clearance(const Caller& caller, Clearance needed) {
  if (needed == Clearance::node ? caller.clearance == needed : caller.clearance >= needed) return;
  if (caller.clearance == Clearance::anyone) throw Refused(caller.refusal_status, caller.refusal);
  throw Refused(HttpStatus::forbidden,
                fmt::format("this needs the role {}, and {} has the role {}", to_string(needed),
                            caller.account, to_string(caller.clearance)));
}

}  // namespace quoin::inline live
