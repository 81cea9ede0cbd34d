#include "gpu/disassembly.hpp"

#include <cupti_pcsampling.h>
#include <elf.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/program.hpp"
#include "gpu/device.hpp"

namespace poolcheck::gpu {
namespace {

namespace fs = std::filesystem;

struct Cubin {
  std::uint32_t crc = 0;
  std::string image;
  mutable std::string digest;  ///< Of the image, once a listing has needed it.
};

/// Cubins arrive on whichever thread loads them.
struct CubinStore {
  std::mutex mutex;
  std::map<std::uint32_t, std::shared_ptr<const Cubin>> cubins;  ///< By module id.
  std::map<fs::path, std::future<void>> under_way;
};

CubinStore& store() {
  // Never destroyed: CUPTI may still call while the process exits.
  static auto* const instance = new CubinStore;
  return *instance;
}

/// Null if it is no cubin.
std::shared_ptr<const Cubin> copy_cubin(const char* image, std::size_t size) {
  CUpti_GetCubinCrcParams checksum{CUpti_GetCubinCrcParamsSize, size, image};
  if (image == nullptr || cuptiGetCubinCrc(&checksum) != CUPTI_SUCCESS) return nullptr;
  return std::make_shared<Cubin>(
      Cubin{static_cast<std::uint32_t>(checksum.cubinCrc), std::string(image, size)});
}

void keep_cubin(const void* data) {
  const auto& module = descriptor_of<CUpti_ModuleResourceData>(data);
  auto cubin = copy_cubin(module.pCubin, module.cubinSize);
  const std::scoped_lock lock(store().mutex);
  if (cubin) store().cubins[module.moduleId] = std::move(cubin);
}

template <class T>
T read_at(const std::string& image, std::size_t offset) {
  if (offset + sizeof(T) > image.size()) throw Error("a cubin is cut short");
  T value;
  std::memcpy(&value, image.data() + offset, sizeof(T));
  return value;
}

struct Symbol {
  std::shared_ptr<const Cubin> cubin;
  std::size_t index = 0;
  std::uint32_t start = 0;
  fs::path listing;  ///< Where its disassembly is kept, under a name that covers all of the cubin.
};

/// The function of this name, or with no name given, the first kernel.
std::optional<Symbol> find_symbol(const std::shared_ptr<const Cubin>& cubin,
                                  const std::string& name) {
  const std::string& image = cubin->image;
  if (!image.starts_with(ELFMAG)) return std::nullopt;
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(image, header.e_shoff + index * header.e_shentsize);
  };
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    if (table.sh_type != SHT_SYMTAB) continue;
    const std::size_t names = section(table.sh_link).sh_offset;
    for (std::size_t index = 0; index < table.sh_size / sizeof(Elf64_Sym); ++index) {
      const auto symbol = read_at<Elf64_Sym>(image, table.sh_offset + index * sizeof(Elf64_Sym));
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          (name.empty() ? ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL
                        : name == &image.at(names + symbol.st_name))) {
        if (cubin->digest.empty()) cubin->digest = fingerprint(image);
        return Symbol{cubin, index, static_cast<std::uint32_t>(symbol.st_value),
                      cache_dir() / "listings" / fmt::format("{}-{}.sass", cubin->digest, index)};
      }
    }
  }
  return std::nullopt;
}

/// Each different function of this name in these modules.
std::vector<Symbol> find_functions(const std::set<std::uint32_t>& modules,
                                   const std::string& name) {
  const std::scoped_lock lock(store().mutex);
  std::vector<Symbol> found;
  for (const std::uint32_t module : modules) {
    if (!store().cubins.contains(module)) continue;
    const auto symbol = find_symbol(store().cubins.at(module), name);
    if (symbol && std::ranges::count(found, symbol->listing, &Symbol::listing) == 0) {
      found.push_back(*symbol);
    }
  }
  return found;
}

/// One function only: a whole cubin of ATen's takes seconds.
void write_listing(const Symbol& symbol) {
  const fs::path beside_nvcc = POOLCHECK_CUDA_BIN "/nvdisasm";
  const fs::path cubin =
      fs::path(symbol.listing).replace_extension(fmt::format("{}.cubin", getpid()));
  write_file_atomically(cubin, symbol.cubin->image);
  const std::unique_ptr<const char, int (*)(const char*)> remover(cubin.c_str(), unlink);
  const ProgramResult result =
      run_program({fs::exists(beside_nvcc) ? beside_nvcc : beside_nvcc.filename(), "--print-code",
                   "--no-dataflow", "--cuda-function-index", std::to_string(symbol.index), cubin});
  if (result.status != 0) throw Error("nvdisasm failed: " + result.err);
  write_file_atomically(symbol.listing, result.out);
}

void start_listing(const Symbol& symbol) {
  const fs::path& path = symbol.listing;
  const std::scoped_lock lock(store().mutex);
  if (!store().under_way.contains(path) && !fs::exists(path)) {
    store().under_way[path] = std::async(std::launch::async, write_listing, symbol);
  }
}

void finish_listing(const Symbol& symbol) {
  start_listing(symbol);
  std::unique_lock lock(store().mutex);
  const auto job = store().under_way.extract(symbol.listing);
  lock.unlock();
  if (job) job.mapped().get();
}

}  // namespace

void watch_cubins() {
  listen_always(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, keep_cubin);
}

// The event comes at each launch, a graph's included.
LaunchedCode::LaunchedCode()
    : listener_(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_PROFILED,
                [this](const void* data) {
                  const std::scoped_lock lock(store().mutex);
                  modules_.insert(descriptor_of<CUpti_ModuleResourceData>(data).moduleId);
                }) {}

void LaunchedCode::disassemble_ahead(const std::string& kernel) const {
  for (const Symbol& symbol : find_functions(modules_, kernel)) start_listing(symbol);
}

Function LaunchedCode::disassemble(const std::string& function,
                                   std::optional<std::uint32_t> crc) const {
  std::vector<Symbol> symbols = find_functions(modules_, function);
  std::erase_if(symbols, [&](const Symbol& symbol) { return crc && symbol.cubin->crc != crc; });
  if (symbols.empty())
    throw Error(fmt::format("the code of {} was loaded before CUPTI could see it", function));
  if (symbols.size() > 1) {
    throw Error(fmt::format("CUPTI cannot tell apart the {} kernels named {}; rename one",
                            symbols.size(), function));
  }
  const Symbol& symbol = symbols.front();
  try {
    finish_listing(symbol);
  } catch (const Unavailable& error) {
    throw Error(
        fmt::format("{}: install the CUDA toolkit's nvdisasm, and put it on PATH", error.what()));
  }
  return {cost::parse_listing(read_file(symbol.listing)), symbol.start};
}

void disassemble_before_loading(const std::string& image) {
  const auto cubin = copy_cubin(image.data(), image.size());
  if (const auto symbol = cubin ? find_symbol(cubin, "") : std::nullopt) start_listing(*symbol);
}

}  // namespace poolcheck::gpu
