#include "net/sockets.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace quoin::inline net {

SocketName::SocketName(const std::filesystem::path& path) : text_(path) {
  if (text_.size() < sizeof(sockaddr_un::sun_path)) return;
  // If the folder cannot be opened, the name leads nowhere, just as the path does.
  folder_ = open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  text_ = fmt::format("/proc/self/fd/{}/{}", folder_, path.filename().string());
}

SocketName::~SocketName() {
  if (folder_ >= 0) close(folder_);
}

bool tcp_port_is_free(int port) {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return false;
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
  const bool bound = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  return bound;
}

}  // namespace quoin::inline net
