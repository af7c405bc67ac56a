#include "net/endpoint.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/parse.hpp"
#include "base/text.hpp"

namespace quoin::inline net {

std::string Endpoint::authority() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

std::string Endpoint::url() const { return fmt::format("{}://{}", tls ? "https" : "http", authority()); }

Result<Endpoint> parse_host_and_port(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const bool well_formed = std::ranges::all_of(host, [](char letter) {
    return is_letter(letter) || is_digit(letter) ||
           std::string_view(".-_:").find(letter) != std::string::npos;
  });
  if (colon == std::string_view::npos || host.empty() || !well_formed) {
    return failure("{} is not HOST:PORT, such as 0.0.0.0:7700", in_quotes(text));
  }
  return parse_integer(text.substr(colon + 1), 0, 65535).map([&](std::int64_t port) {
    return Endpoint{.host = std::string(host), .port = static_cast<int>(port)};
  });
}

Result<Endpoint> parse_url(std::string_view url) {
  const bool tls = url.starts_with("https://");
  if (!tls && !url.starts_with("http://")) {
    return failure("{} is not a URL, such as https://head:7700", in_quotes(url));
  }
  url.remove_prefix(url.find("//") + 2);
  if (url.ends_with('/')) url.remove_suffix(1);
  Result<Endpoint> endpoint = parse_host_and_port(url);
  if (endpoint) endpoint->tls = tls;
  return endpoint;
}

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_ip_address(host));
}

bool is_every_address(std::string_view host) { return host == "0.0.0.0" || host == "::"; }

std::string this_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::vector<std::string> this_host_aliases() {
  const std::string host = this_host_name();
  std::vector<std::string> aliases = {host, host.substr(0, host.find('.')), "localhost"};
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return aliases;
  for (const ifaddrs* entry = interfaces; entry != nullptr; entry = entry->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    const int family = entry->ifa_addr == nullptr ? AF_UNSPEC : entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    const int error = getnameinfo(entry->ifa_addr, size, text.data(), NI_MAXHOST, nullptr, 0, NI_NUMERICHOST);
    if (error == 0 && is_ip_address(text.data())) aliases.emplace_back(text.data());
  }
  freeifaddrs(interfaces);
  return aliases;
}

}  // namespace quoin::inline net
