#pragma once

#include <map>
#include <optional>
#include <string>

#include "api/invitation.hpp"

namespace quoin::server {

class Store;

// The machines that may connect, and the invitations that are open. Only digests of their secrets are kept.
class AgentRegistry {
 public:
  explicit AgentRegistry(Store& store);

  // Returns the invitation's secret.
  std::string invite(const InvitationOrder& order, Time now);

  [[nodiscard]] bool knows(const std::string& name, const std::string& credential) const;
  // Spends one use of an invitation, so that `credential` speaks for `name` from now on.
  Result<void> enrol(const std::string& name, const std::string& credential, const std::string& invitation,
                     Time now);
  // Returns whether it was registered.
  bool revoke(const std::string& name);

 private:
  struct Invitation {
    Time expires;
    int uses_left = 0;
    std::optional<std::string> replace;
  };
  friend void map_fields(Fields& field, Invitation& invitation);

  Store& store_;
  std::map<std::string, Invitation> invitations_;  // By digest.
  std::map<std::string, std::string> digests_;     // By agent.
};

}  // namespace quoin::server
