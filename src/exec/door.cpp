#include "exec/door.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <random>
#include <set>

#include "codec/codec.hpp"

namespace quoin {

static void map_fields(Fields& field, VisitRequest& request) {
  field("command", request.command);
  field("directory", request.directory);
  field("terminal", request.terminal);
}

static void map_fields(Fields& field, VisitReply& reply) {
  field("refusal", reply.refusal);
  field("status", reply.status);
}

namespace {

constexpr std::size_t kLargestPacket = std::size_t{256} << 10;
constexpr std::size_t kStreamCount = 3;

struct alignas(cmsghdr) StreamSpace {
  std::array<char, CMSG_SPACE(kStreamCount * sizeof(int))> bytes{};
};

std::string door_prefix(const std::string& pod_name) { return fmt::format("quoin/pod/{}/", pod_name); }

// `verb` is bind or connect.
bool use_abstract_name(decltype(connect) verb, const FileDescriptor& socket, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return verb(socket.get(), reinterpret_cast<const sockaddr*>(&address),
              offsetof(sockaddr_un, sun_path) + 1 + length) == 0;
}

FileDescriptor door_socket() {
  FileDescriptor made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!made.is_open()) throw_errno("cannot make a socket");
  return made;
}

std::set<std::string> abstract_names_from(const std::string& prefix) {
  std::set<std::string> names;
  std::ifstream table("/proc/net/unix");
  for (std::string line; std::getline(table, line);) {
    if (const std::size_t at = line.find(" @" + prefix); at != std::string::npos)
      names.insert(line.substr(at + 2));
  }
  return names;
}

bool send_packet(int socket, std::string text, const std::vector<int>& streams = {}) {
  iovec data{.iov_base = text.data(), .iov_len = text.size()};
  msghdr packet{.msg_iov = &data, .msg_iovlen = 1};
  StreamSpace space;
  if (streams.size() == kStreamCount) {
    packet.msg_control = space.bytes.data();
    packet.msg_controllen = space.bytes.size();
    cmsghdr* header = CMSG_FIRSTHDR(&packet);
    header->cmsg_len = CMSG_LEN(kStreamCount * sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), streams.data(), kStreamCount * sizeof(int));
  }
  return sendmsg(socket, &packet, MSG_NOSIGNAL) >= 0;
}

template <typename T>
std::optional<T> receive_packet(int socket, std::vector<FileDescriptor>* streams = nullptr) {
  std::string text(kLargestPacket, '\0');
  iovec data{.iov_base = text.data(), .iov_len = text.size()};
  StreamSpace space;
  msghdr packet{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = space.bytes.data(),
                .msg_controllen = streams != nullptr ? space.bytes.size() : 0};
  const ssize_t size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
  if (size <= 0) return std::nullopt;
  if (streams != nullptr) {
    std::array<int, kStreamCount> numbers{};
    const cmsghdr* header = CMSG_FIRSTHDR(&packet);
    if (header == nullptr || header->cmsg_type != SCM_RIGHTS || header->cmsg_len != CMSG_LEN(sizeof numbers))
      return std::nullopt;
    std::memcpy(numbers.data(), CMSG_DATA(header), sizeof numbers);
    for (const int number : numbers) streams->emplace_back(number);
  }
  try {
    return from_json<T>(std::string_view(text).substr(0, size));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<uid_t> DoorLine::peer() const {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(descriptor(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return std::nullopt;
  return credentials.uid;
}

bool DoorLine::send(const VisitReply& reply) const { return send_packet(descriptor(), to_json(reply)); }

bool DoorLine::send(const VisitRequest& request, const std::vector<int>& streams) const {
  return send_packet(descriptor(), to_json(request), streams);
}

bool DoorLine::send_signal(int signal) const { return send_packet(descriptor(), to_json(signal)); }

std::optional<VisitReply> DoorLine::receive_reply() const { return receive_packet<VisitReply>(descriptor()); }

std::optional<VisitRequest> DoorLine::receive_request(std::vector<FileDescriptor>& streams) const {
  return receive_packet<VisitRequest>(descriptor(), &streams);
}

std::optional<int> DoorLine::receive_signal() const { return receive_packet<int>(descriptor()); }

FileDescriptor open_door(const std::string& pod_name) {
  std::random_device random;
  FileDescriptor door = door_socket();
  const std::string name = fmt::format("{}{:08x}{:08x}", door_prefix(pod_name), random(), random());
  if (!use_abstract_name(bind, door, name) || listen(door.get(), SOMAXCONN) != 0)
    throw_errno("cannot listen for quoin exec");
  return door;
}

std::optional<DoorLine> answer_door(const FileDescriptor& door) {
  FileDescriptor socket(accept4(door.get(), nullptr, nullptr, SOCK_CLOEXEC));
  return socket.is_open() ? std::optional(DoorLine(std::move(socket))) : std::nullopt;
}

// It connects without waiting, so that a stranger's socket which never answers holds nobody up.
std::optional<DoorLine> knock_at(const std::string& pod_name) {
  for (const std::string& name : abstract_names_from(door_prefix(pod_name))) {
    FileDescriptor socket = door_socket();
    if (!use_abstract_name(connect, socket, name)) continue;
    fcntl(socket.get(), F_SETFL, 0);
    DoorLine line(std::move(socket));
    if (line.peer() == uid_t{0} || line.peer() == geteuid()) return line;
  }
  return std::nullopt;
}

}  // namespace quoin
