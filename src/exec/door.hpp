#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "exec/posix.hpp"

// A pod's door is the socket at which its supervisor lets `quoin exec` in. The two sides say, in turn:
//
//   supervisor  a VisitReply, which refuses or is empty
//   visitor     a VisitRequest, with its three standard streams; then any number of signals
//   supervisor  a VisitReply with the command's status
//
// The socket has an abstract name, so it needs no folder that users can reach and leaves nothing behind.
// Anyone may take such a name: hence each has a random end, and each side asks the kernel who the other is.
namespace quoin {

struct VisitRequest {
  std::vector<std::string> command;  // Empty for the user's shell.
  std::string directory;
  std::optional<std::string> terminal;  // $TERM, if the streams are a terminal made for this visit.
};

struct VisitReply {
  std::optional<std::string> refusal;
  std::optional<int> status;
};

class DoorLine {
 public:
  explicit DoorLine(FileDescriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  [[nodiscard]] std::optional<uid_t> peer() const;

  // Each is false, or unset, if the other side has gone or talks nonsense.
  bool send(const VisitReply& reply) const;
  bool send(const VisitRequest& request, const std::vector<int>& streams) const;
  bool send_signal(int signal) const;
  [[nodiscard]] std::optional<VisitReply> receive_reply() const;
  [[nodiscard]] std::optional<VisitRequest> receive_request(std::vector<FileDescriptor>& streams) const;
  [[nodiscard]] std::optional<int> receive_signal() const;

 private:
  FileDescriptor socket_;
};

FileDescriptor open_door(const std::string& pod_name);
std::optional<DoorLine> answer_door(const FileDescriptor& door);  // Does not wait.

// Unset if neither root nor the caller supervises such a pod on this machine.
std::optional<DoorLine> knock_at(const std::string& pod_name);

}  // namespace quoin
