#include "server/access.hpp"

#include <pwd.h>
#include <unistd.h>

namespace quoin {
namespace {

std::string account_name(uid_t uid) {
  const passwd* account = getpwuid(uid);
  return account != nullptr ? account->pw_name : std::to_string(uid);
}

}  // namespace

Caller identify_caller(Site& /*site*/, const Peer& peer, const HttpRequest& /*request*/) {
  if (peer.uid == geteuid()) return {account_name(geteuid()), Clearance::admin};
  return {};
}

void require_clearance(const Caller& caller, Clearance needed) {
  if (caller.clearance >= needed) return;
  throw Refused(HttpStatus::forbidden,
                fmt::format("this server accepts only its own user, {}", account_name(geteuid())));
}

}  // namespace quoin
