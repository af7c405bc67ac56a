#include "server/accounts.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace quoin::server {
namespace {

bool is_in_group(const std::string& account, const std::string& group_name) {
  const passwd* user = getpwnam(account.c_str());
  if (user == nullptr) return false;
  const gid_t primary = user->pw_gid;
  const group* wanted = getgrnam(group_name.c_str());
  if (wanted == nullptr) return false;
  if (wanted->gr_gid == primary) return true;
  for (char** member = wanted->gr_mem; *member != nullptr; ++member) {
    if (account == *member) return true;
  }
  return false;
}

}  // namespace

bool account_exists(const std::string& account) {
  const passwd* found = getpwnam(account.c_str());
  return found != nullptr && account == found->pw_name;
}

Admins::Admins(std::vector<std::string> named) : named_(std::move(named)) {
  for (const std::string& name : named_) {
    const bool is_group = name.starts_with('@');
    if (is_group ? getgrnam(name.c_str() + 1) != nullptr : account_exists(name)) continue;
    throw InputError(fmt::format("--admin: there is no {} {}", is_group ? "group" : "user", in_quotes(name)));
  }
  named_.insert(named_.begin(), {account_name(0), account_name(geteuid())});
}

bool Admins::include(const std::string& account) const {
  return std::ranges::any_of(named_, [&](const std::string& name) {
    return name.starts_with('@') ? is_in_group(account, name.substr(1)) : name == account;
  });
}

}  // namespace quoin::server
