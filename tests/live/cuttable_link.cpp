#include "live/cuttable_link.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <list>

namespace quoin {
namespace {

FileDescriptor tcp_socket() { return FileDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

bool at_loopback(int (*call)(int, const sockaddr*, socklen_t), const FileDescriptor& socket, int port) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool is_readable(const FileDescriptor& socket) {
  pollfd one{.fd = socket.get(), .events = POLLIN};
  return poll(&one, 1, 0) > 0;
}

// False once either side has hung up.
bool pass_on(const FileDescriptor& from, const FileDescriptor& to) {
  if (!is_readable(from)) return true;
  std::array<char, 1 << 16> bytes{};
  const ssize_t count = recv(from.get(), bytes.data(), bytes.size(), 0);
  return count > 0 && send(to.get(), bytes.data(), count, MSG_NOSIGNAL) == count;
}

}  // namespace

CuttableLink::CuttableLink(const std::string& server_url)
    : server_port_(std::stoi(server_url.substr(server_url.rfind(':') + 1))), listener_(tcp_socket()) {
  if (!at_loopback(bind, listener_, 0) || listen(listener_.get(), SOMAXCONN) != 0)
    throw_errno("cannot listen");
  carrier_ = std::jthread([this](const std::stop_token& stop) { carry(stop); });
}

std::string CuttableLink::url() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

void CuttableLink::carry(const std::stop_token& stop) {
  std::list<std::pair<FileDescriptor, FileDescriptor>> connections;
  for (; !stop.stop_requested(); std::this_thread::sleep_for(2ms)) {
    if (is_readable(listener_)) {
      connections.emplace_back(FileDescriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)),
                               tcp_socket());
      if (!at_loopback(connect, connections.back().second, server_port_)) connections.pop_back();
    }
    if (condition_ == Condition::cut) connections.clear();
    if (condition_ != Condition::whole) continue;
    connections.remove_if([](const auto& ends) {
      return !pass_on(ends.first, ends.second) || !pass_on(ends.second, ends.first);
    });
  }
}

}  // namespace quoin
