#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace quoin::inline net {

// Where a server listens.
struct Endpoint {
  std::string host;  // A name, or an address without brackets.
  int port = 0;
  bool tls = false;

  [[nodiscard]] std::string authority() const;  // HOST:PORT
  [[nodiscard]] std::string url() const;
};

Result<Endpoint> parse_host_and_port(std::string_view text);
Result<Endpoint> parse_url(std::string_view url);

bool is_ip_address(const std::string& host);
bool is_loopback(const std::string& host);
bool is_every_address(std::string_view host);

std::string this_host_name();
// Every name and address that this machine knows itself by.
std::vector<std::string> this_host_aliases();

}  // namespace quoin::inline net
