#pragma once

#include <fstream>

#include "support/files.hpp"

namespace quoin {

inline void append_to(const std::string& path, const std::string& text) {
  std::ofstream(path, std::ios::app) << text;
}

inline std::string write_script(const TempDir& dir, const std::string& name, const std::string& script) {
  std::string path = dir.write(name, "#!/bin/sh\n" + script + "\n");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

}  // namespace quoin
