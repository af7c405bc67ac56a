#include "gpu/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "gpu/nvml_abi.hpp"

namespace quoin {

struct Nvml::Library {
  struct Card {
    nvml::Device device;
    Gpu gpu;
  };

  // Names are spelled with their version suffix: the bare name is an older call, with other structs.
  template <typename Function>
  void bind(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(handle, name));
    if (function == nullptr) missing = name;
  }

  [[nodiscard]] Result<Gpu> describe(nvml::Device device, nvml::PciInfo& pci) const {
    std::array<char, nvml::kTextSize> uuid{};
    std::array<char, nvml::kTextSize> name{};
    nvml::MemoryInfo memory{};
    for (const nvml::Status status :
         {get_uuid(device, uuid.data(), nvml::kTextSize), get_name(device, name.data(), nvml::kTextSize),
          get_pci_info(device, &pci), get_memory(device, &memory)}) {
      if (status != nvml::kSuccess) return failure("{}", error_string(status));
    }
    unsigned minor = 0;
    const bool has_device_file = get_minor_number(device, &minor) == nvml::kSuccess;  // Not under WSL.
    return Gpu{.uuid = uuid.data(),
               .model = model_of_product(name.data()),
               .memory = Bytes(static_cast<std::int64_t>(memory.total)),
               .minor_number = has_device_file ? std::optional<int>(minor) : std::nullopt};
  }

  [[nodiscard]] GpuPath path_between(nvml::Device from, nvml::Device to) const {
    GpuPath path;
    if (int level = 0; get_common_ancestor(from, to, &level) == nvml::kSuccess) {
      path.pcie = std::clamp(static_cast<PcieDistance>(level / nvml::kTopologyLevelStep), PcieDistance::board,
                             PcieDistance::machine);
    }
    int p2p = 0;
    path.nvlink =
        get_p2p_status(from, to, nvml::kP2pOverNvlink, &p2p) == nvml::kSuccess && p2p == nvml::kP2pWorks;
    return path;
  }

  [[nodiscard]] Result<std::vector<Card>> cards() const;

  void* handle = nullptr;  // Never closed: the driver may leave threads running in it.
  const char* missing = nullptr;
  nvml::Status (*init)() = nullptr;
  nvml::Status (*shutdown)() = nullptr;
  const char* (*error_string)(nvml::Status) = nullptr;
  nvml::Status (*get_count)(unsigned*) = nullptr;
  nvml::Status (*get_handle)(unsigned, nvml::Device*) = nullptr;
  nvml::Status (*get_uuid)(nvml::Device, char*, unsigned) = nullptr;
  nvml::Status (*get_name)(nvml::Device, char*, unsigned) = nullptr;
  nvml::Status (*get_pci_info)(nvml::Device, nvml::PciInfo*) = nullptr;
  nvml::Status (*get_minor_number)(nvml::Device, unsigned*) = nullptr;
  nvml::Status (*get_memory)(nvml::Device, nvml::MemoryInfo*) = nullptr;
  nvml::Status (*get_common_ancestor)(nvml::Device, nvml::Device, int*) = nullptr;
  nvml::Status (*get_p2p_status)(nvml::Device, nvml::Device, int, int*) = nullptr;
};

Result<Nvml> Nvml::load(const std::string& library) {
  auto loaded = std::make_unique<Library>();
  loaded->handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (loaded->handle == nullptr) return failure("{}", dlerror());
  loaded->bind(loaded->init, "nvmlInit_v2");
  loaded->bind(loaded->shutdown, "nvmlShutdown");
  loaded->bind(loaded->error_string, "nvmlErrorString");
  loaded->bind(loaded->get_count, "nvmlDeviceGetCount_v2");
  loaded->bind(loaded->get_handle, "nvmlDeviceGetHandleByIndex_v2");
  loaded->bind(loaded->get_uuid, "nvmlDeviceGetUUID");
  loaded->bind(loaded->get_name, "nvmlDeviceGetName");
  loaded->bind(loaded->get_pci_info, "nvmlDeviceGetPciInfo_v3");
  loaded->bind(loaded->get_minor_number, "nvmlDeviceGetMinorNumber");
  loaded->bind(loaded->get_memory, "nvmlDeviceGetMemoryInfo");
  loaded->bind(loaded->get_common_ancestor, "nvmlDeviceGetTopologyCommonAncestor");
  loaded->bind(loaded->get_p2p_status, "nvmlDeviceGetP2PStatus");
  if (loaded->missing != nullptr) return failure("{} is too old: it lacks {}", library, loaded->missing);
  if (const nvml::Status status = loaded->init(); status != nvml::kSuccess) {
    return failure("NVML did not start: {}", loaded->error_string(status));
  }
  return Nvml(std::move(loaded));
}

Nvml::Nvml(std::unique_ptr<Library> library) : library_(std::move(library)) {}
Nvml::Nvml(Nvml&&) noexcept = default;

Nvml::~Nvml() {
  if (library_) library_->shutdown();
}

Result<std::vector<Nvml::Library::Card>> Nvml::Library::cards() const {
  unsigned count = 0;
  if (const nvml::Status status = get_count(&count); status != nvml::kSuccess) {
    return failure("NVML cannot count the GPUs: {}", error_string(status));
  }
  std::map<std::tuple<unsigned, unsigned, unsigned>, Card> by_address;
  for (unsigned index = 0; index < count; ++index) {
    nvml::Device device = nullptr;
    const nvml::Status status = get_handle(index, &device);
    if (status == nvml::kNoPermission) continue;  // CUDA does not number such a card either.
    // Any other card that is left out would shift the numbers of those after it.
    nvml::PciInfo pci{};
    Result<Gpu> gpu = status == nvml::kSuccess ? describe(device, pci) : failure("{}", error_string(status));
    if (!gpu) return failure("NVML cannot read GPU {}: {}", index, gpu.error());
    by_address.emplace(std::tuple(pci.domain, pci.bus, pci.device), Card{device, *std::move(gpu)});
  }
  std::vector<Card> ordered;
  ordered.reserve(by_address.size());
  for (auto& [address, card] : by_address) ordered.push_back(std::move(card));
  return ordered;
}

Result<std::vector<Gpu>> Nvml::gpus() const {
  return library_->cards().map([](const std::vector<Library::Card>& cards) {
    std::vector<Gpu> gpus(cards.size());
    std::ranges::transform(cards, gpus.begin(), &Library::Card::gpu);
    return gpus;
  });
}

Result<GpuPaths> Nvml::paths() const {
  return library_->cards().map([this](const std::vector<Library::Card>& cards) {
    GpuPaths paths(cards.size(), std::vector<GpuPath>(cards.size()));
    for (std::size_t from = 0; from < cards.size(); ++from) {
      for (std::size_t to = 0; to < from; ++to) {
        paths[from][to] = paths[to][from] = library_->path_between(cards[from].device, cards[to].device);
      }
    }
    return paths;
  });
}

}  // namespace quoin
