#pragma once

#include <string>
#include <vector>

struct ssl_ctx_st;

// TLS, as OpenSSL has it. Failures throw std::runtime_error.
namespace quoin::inline net {

// Both in PEM. The holder's certificate comes first, and its authority's last.
struct TlsIdentity {
  std::string chain;
  std::string key;
};

TlsIdentity make_authority();
// Good for 90 days, under each of these names and addresses.
TlsIdentity make_server_identity(const TlsIdentity& authority, const std::vector<std::string>& hosts);

// The SHA-256 of a chain's last certificate, in hexadecimal.
std::string pin_of(const std::string& chain);

// Makes a client trust only chains that lead to the certificate with this pin, which must outlive it.
void trust_only_pin(ssl_ctx_st* context, const std::string& pin);

}  // namespace quoin::inline net
