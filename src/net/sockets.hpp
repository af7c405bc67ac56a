#pragma once

#include <filesystem>
#include <string>

namespace quoin::inline net {

// A name for a Unix socket that fits in sun_path, which holds 107 bytes. A longer path is reached through a
// descriptor of its folder, so the name is good only in this process, and while this object lives.
class SocketName {
 public:
  explicit SocketName(const std::filesystem::path& path);
  SocketName(const SocketName&) = delete;
  SocketName& operator=(const SocketName&) = delete;
  ~SocketName();

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  int folder_ = -1;
  std::string text_;
};

// Whether a program on this machine could bind this TCP port now.
bool tcp_port_is_free(int port);

}  // namespace quoin::inline net
