#pragma once

#include <functional>
#include <memory>

#include "net/channel.hpp"
#include "net/http.hpp"
#include "net/stream.hpp"

namespace quoin::inline net {

// A peer is a uid on a local socket, and an address over TCP.
struct HttpLimits {
  std::uint32_t header_bytes = 16 << 10;
  std::size_t body_bytes = 8 << 20;
  std::size_t strangers_body_bytes = 16 << 10;
  std::size_t upload_bytes = 64 << 20;  // For all the large requests that have not yet arrived whole.
  int requests_per_second = 20'000;     // For each peer.
  int connections = 1'024;              // For each peer. Channels do not count.
  Duration patience = 60s;              // To send a request, and again to take the answer.
};

struct HttpService {
  using TakeChannel = std::function<void(std::shared_ptr<Channel>)>;

  HttpHandler handle;
  // Whether a request whose body is still to come is from somebody known. Unset: everybody is.
  std::function<bool(const Peer&, const HttpRequest&)> knows;
  // Grants or refuses a request for a channel. Unset: it is a request like any other.
  std::function<tl::expected<TakeChannel, HttpResponse>(const Peer&, const HttpRequest&)> upgrade;
  HttpLimits limits;
};

// Speaks HTTP/1.1 on each stream that a listener accepts.
OnAccepted serve_http(EventLoop& loop, HttpService service);

}  // namespace quoin::inline net
