#include "net/same_site.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "net/endpoint.hpp"

namespace quoin::inline net {
namespace {

bool is_own_host(std::string_view authority, const std::vector<std::string>& own_names) {
  std::string_view host = authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                                     : authority.substr(0, authority.find(':'));
  if (host.ends_with('.')) host.remove_suffix(1);
  return is_ip_address(std::string(host)) ||
         std::ranges::any_of(own_names, [&](const auto& name) { return equal_ignoring_case(name, host); });
}

}  // namespace

Result<void> check_same_site(const Peer& peer, const HttpRequest& request,
                             const std::vector<std::string>& own_names) {
  const std::string host = lowercase(request.header("host"));
  if (!peer.secure && !host.empty() && !is_own_host(host, own_names)) {
    return failure("this server is not known as {}: use its address, or give it that name with --advertise",
                   in_quotes(host));
  }
  // A proxy in front of a plain port may have spoken TLS to the browser.
  const std::string origin = lowercase(request.header("origin"));
  if (!origin.empty() && origin != "https://" + host && (peer.secure || origin != "http://" + host)) {
    return failure("a page from {} may not call this server", in_quotes(origin));
  }
  return {};
}

}  // namespace quoin::inline net
