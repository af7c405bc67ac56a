#include "server/agent_registry.hpp"

#include "codec/codec.hpp"
#include "live/secrets.hpp"
#include "server/store.hpp"

namespace quoin::server {
namespace {

constexpr const char* kInvitationKind = "invitation";
constexpr const char* kCredentialKind = "agent_credential";
// Until then, a late machine is told that its token expired, and not that it is unknown.
constexpr Duration kForgetInvitationsAfter = 7 * 24h;

}  // namespace

void map_fields(Fields& field, AgentRegistry::Invitation& invitation) {
  QUOIN_FIELDS(field, invitation, expires, uses_left, replace);
}

AgentRegistry::AgentRegistry(Store& store) : store_(store) {
  for (const auto& [digest, text] : store_.documents(kInvitationKind)) {
    invitations_.emplace(digest, from_json<Invitation>(text));
  }
  for (const auto& [name, text] : store_.documents(kCredentialKind)) {
    digests_.emplace(name, from_json<std::string>(text));
  }
}

std::string AgentRegistry::invite(const InvitationOrder& order, Time now) {
  std::erase_if(invitations_, [&](const auto& entry) {
    const bool stale = entry.second.expires + kForgetInvitationsAfter < now;
    if (stale) store_.erase_document(kInvitationKind, entry.first);
    return stale;
  });
  std::string secret = random_secret();
  const Invitation invitation{
      .expires = now + order.valid, .uses_left = order.uses, .replace = order.replace};
  store_.put_document(kInvitationKind, digest_of(secret), to_json(invitation));
  invitations_.emplace(digest_of(secret), invitation);
  return secret;
}

bool AgentRegistry::knows(const std::string& name, const std::string& credential) const {
  const auto digest = digests_.find(name);
  return digest != digests_.end() && same_secret(digest->second, digest_of(credential));
}

Result<void> AgentRegistry::enrol(const std::string& name, const std::string& credential,
                                  const std::string& invitation, Time now) {
  const auto found = invitations_.find(digest_of(invitation));
  if (found == invitations_.end()) return failure("this server does not know the join token");
  const Invitation& open = found->second;
  if (open.expires <= now) return failure("the join token has expired; `quoin invite` makes another");
  if (open.uses_left <= 0) return failure("the join token is used up; `quoin invite` makes another");
  if (open.replace && open.replace != name) return failure("the join token is for {} alone", *open.replace);
  if (!open.replace && digests_.contains(name)) {
    return failure("{0} has joined already. Give another --name, or use `quoin invite --replace {0}`", name);
  }
  store_.note_join();
  // The credential first: after a crash between the two, the machine is in, and not locked out.
  store_.put_document(kCredentialKind, name, to_json(digest_of(credential)));
  digests_[name] = digest_of(credential);
  --found->second.uses_left;
  store_.put_document(kInvitationKind, found->first, to_json(found->second));
  return {};
}

bool AgentRegistry::revoke(const std::string& name) {
  store_.erase_document(kCredentialKind, name);
  return digests_.erase(name) > 0;
}

}  // namespace quoin::server
