#pragma once

#include <string>
#include <string_view>

#include "base/units.hpp"
#include "exec/account.hpp"
#include "exec/posix.hpp"

namespace quoin::inline exec {

constexpr Bytes kDefaultLogLimit = gibibytes(1);

// Keeps a pod's output, which reaches it through a pipe, so that neither a limit nor a full disk fails the
// pod's writes. What does not fit is dropped, and the log says so. The very end is kept, for its errors.
class PodLog {
 public:
  // Makes the pipe this process's standard output and error, for its children to inherit. The process must
  // not write there itself.
  PodLog(const Path& file, Bytes limit);

  // Opening /dev/stdout needs the right to write the pipe behind it.
  void hand_over_to(const UnixAccount& account) const;

  [[nodiscard]] int descriptor() const { return pipe_.get(); }  // Readable when there is output.
  void collect();                                               // Does not wait.
  void note(const std::string& line);                           // From Quoin itself.
  void finish();

 private:
  void keep(std::string_view text);
  [[nodiscard]] bool disk_has_room(int reserve_divisor) const;
  void write_held();

  FileDescriptor file_;
  FileDescriptor pipe_;
  Bytes limit_;
  Bytes written_;
  bool is_full_ = false;
  std::string held_;  // The latest output that has not been written.
  Bytes dropped_;     // Before that.
};

}  // namespace quoin::inline exec
