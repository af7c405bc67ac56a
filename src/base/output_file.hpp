#pragma once

#include <fstream>
#include <ostream>
#include <string>

namespace quoin::inline base {

// A file that appears whole or not at all. Devices and pipes cannot be replaced, so they are written
// directly.
class OutputFile {
 public:
  // Throws InputError if the path cannot be written.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream() { return stream_; }
  // Puts the file in place. Throws if any write failed.
  void commit();

 private:
  // Returns a path that reaches the draft.
  std::string open_draft();
  [[nodiscard]] bool move_draft_into_place() const;

  std::string path_;
  std::string target_;     // `path_` with links followed, so that a link stays one.
  std::string temporary_;  // Beside the target, until it is committed.
  int nameless_ = -1;      // The draft's descriptor, if it has no name yet.
  std::ofstream stream_;
};

}  // namespace quoin::inline base
