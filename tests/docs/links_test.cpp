#include <gmock/gmock.h>

#include <cctype>
#include <filesystem>
#include <set>
#include <sstream>
#include <vector>

#include "support/files.hpp"

namespace quoin {
namespace {

namespace fs = std::filesystem;
using testing::Contains;

fs::path manual_folder() { return fs::path(QUOIN_SOURCE_DIR) / "docs"; }

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(manual_folder())) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

std::vector<std::string> lines_outside_code(const fs::path& page) {
  std::istringstream text(contents_of(page));
  std::vector<std::string> lines;
  bool in_code = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      in_code = !in_code;
    } else if (!in_code) {
      lines.push_back(line);
    }
  }
  return lines;
}

// GitHub makes an anchor of each heading: in lower case, with hyphens for spaces and no other punctuation.
std::set<std::string> anchors_of(const fs::path& page) {
  std::set<std::string> anchors;
  for (const std::string& line : lines_outside_code(page)) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ') {
        anchor += '-';
      } else if (std::isalnum(letter) != 0 || letter == '-' || letter == '_') {
        anchor += static_cast<char>(std::tolower(letter));
      }
    }
    anchors.insert(anchor);
  }
  return anchors;
}

struct PageLink {
  fs::path file;
  std::string anchor;
};

std::vector<PageLink> relative_links_of(const fs::path& page) {
  std::vector<PageLink> links;
  for (const std::string& line : lines_outside_code(page)) {
    for (std::size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at + 1)) {
      const std::string target = line.substr(at + 2, line.find(')', at) - at - 2);
      if (target.starts_with("http")) continue;
      const std::size_t hash = target.find('#');
      links.push_back({.file = hash == 0 ? page : page.parent_path() / target.substr(0, hash),
                       .anchor = hash == std::string::npos ? "" : target.substr(hash + 1)});
    }
  }
  return links;
}

TEST(Manual, EveryRelativeLinkLeadsToAFileAndItsHeading) {
  std::vector<fs::path> pages = manual_pages();
  pages.push_back(manual_folder().parent_path() / "README.md");

  for (const fs::path& page : pages) {
    for (const PageLink& link : relative_links_of(page)) {
      if (!fs::exists(link.file)) {
        ADD_FAILURE() << page << " links to " << link.file;
      } else if (!link.anchor.empty()) {
        EXPECT_THAT(anchors_of(link.file), Contains(link.anchor)) << page << " links to " << link.file;
      }
    }
  }
}

TEST(Manual, EveryPageIsInTheIndex) {
  const fs::path index = manual_folder() / "README.md";
  std::set<fs::path> listed = {index};
  for (const PageLink& link : relative_links_of(index)) listed.insert(link.file);

  for (const fs::path& page : manual_pages()) {
    EXPECT_TRUE(listed.contains(page)) << page << " is not in " << index;
  }
}

}  // namespace
}  // namespace quoin
