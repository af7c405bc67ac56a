#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "net/http.hpp"

namespace quoin::inline net {

// Fails for a request that another site's page may have made a browser send: one from a foreign Origin, or to
// a Host that is neither an address nor among `own_names`, as after DNS rebinding. Any port will do, so
// tunnels work. Over TLS any Host will do, since the browser has held it to the certificate.
Result<void> check_same_site(const Peer& peer, const HttpRequest& request,
                             const std::vector<std::string>& own_names);

}  // namespace quoin::inline net
