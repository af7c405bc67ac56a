#pragma once

#include <string>
#include <vector>

#include "exec/account.hpp"

// What this machine knows of its users.
namespace quoin::server {

bool account_exists(const std::string& account);

// Root, the server's own user, and those named as NAME or @GROUP. Groups are looked up at each question, so
// joining or leaving one needs no restart.
class Admins {
 public:
  // Throws InputError for a user or a group that does not exist.
  explicit Admins(std::vector<std::string> named = {});

  [[nodiscard]] bool include(const std::string& account) const;

 private:
  std::vector<std::string> named_;
};

}  // namespace quoin::server
