#include "gpu/host_memory.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace quoin::inline gpu {
namespace {

// From "Node 1 MemTotal: 99614720 kB". The node is empty if the driver keeps the memory to itself.
Bytes memory_of_numa_node(const std::filesystem::path& folder) {
  std::ifstream words(folder / "meminfo");
  for (std::string word; words >> word;) {
    if (std::int64_t kibibytes = 0; word == "MemTotal:" && words >> kibibytes) return Bytes(kibibytes * 1024);
  }
  return {};
}

}  // namespace

Bytes physical_memory() { return Bytes(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)); }

std::optional<Bytes> host_memory(const std::vector<Gpu>& gpus, Bytes physical,
                                 const std::filesystem::path& numa_nodes) {
  if (std::ranges::any_of(gpus, &Gpu::integrated)) return std::nullopt;
  Bytes of_cards;
  for (const Gpu& gpu : gpus) {
    if (gpu.numa_node) of_cards += memory_of_numa_node(numa_nodes / fmt::format("node{}", *gpu.numa_node));
  }
  return of_cards < physical ? physical - of_cards : physical;  // A container may be told of only its part.
}

}  // namespace quoin::inline gpu
