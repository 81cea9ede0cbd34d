#include "cli/doctor.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/program.hpp"
#include "base/tools.hpp"
#include "cli/output.hpp"
#include "run/worker.hpp"

namespace poolcheck::cli {
namespace {

struct Ability {
  std::string name;
  std::string what;
  std::string why_not;  ///< Empty if this machine has it.
};

/// Why the command fails here, with the remedy; empty if it succeeds.
std::string try_program(const std::vector<std::string>& command, const std::string& remedy) {
  try {
    if (run_program(command).status == 0) return "";
    return fmt::format("{} failed: {}", command.front(), remedy);
  } catch (const Unavailable& error) {
    return fmt::format("{}: {}", error.what(), remedy);
  }
}

std::vector<Ability> abilities_of(const run::Machine& machine) {
  return {
      {"run", "check kernels against LibTorch", ""},
      {"gpu", "run on a GPU", machine.why_no_gpu},
      {"time", "measure time", machine.why_no_times},
      {"counters", "measure bytes and FLOPs", machine.why_no_counters},
      {"cpp", "compile .cpp kernels",
       try_program({cpp_compiler(), "--version"}, "install a C++ compiler, or set CXX")},
      {"cuda", "compile .cu kernels",
       try_program({cuda_compiler(), "--version"}, "put nvcc on PATH, or set CUDACXX")},
      {"python", "run .py kernels",
       try_program({python_program(), "-c", "import torch"},
                   "set POOLCHECK_PYTHON to a Python that has PyTorch")},
  };
}

std::string as_text(const report::Report& found, const std::vector<Ability>& abilities) {
  std::string text;
  const auto fact = [&](std::string_view name, const std::string& value) {
    text += fmt::format("{:<10} {}\n", name, value);
  };
  if (const auto& device = found.device) {
    fact("device", device->name);
    for (const auto& [part, version] : device->versions) fact(part, version);
    if (const auto& peak = device->ceilings) {
      fact("memory", fmt::format("{:.0f} GB/s", peak->bytes_per_second / 1e9));
      fact("L2", fmt::format("{:.0f} GB/s", peak->l2_bytes_per_second / 1e9));
      for (const cost::CeilingField& field : cost::kCeilingFields) {
        const auto rate = peak->rate(field.kind);
        fact(name(field.kind), rate ? fmt::format("{:.1f} TFLOP/s", *rate / 1e12) : "not measured");
      }
      fact("launch", fmt::format("{:.2f} µs for an empty kernel", peak->launch_us));
    }
    text += '\n';
  }
  for (const auto& [name, what, why_not] : abilities) {
    text += why_not.empty() ? fmt::format("yes {}\n", what)
                            : fmt::format("no  {}: {}\n", what, why_not);
  }
  return text;
}

std::string as_json(const report::Report& found, const std::vector<Ability>& abilities) {
  Json json = found;
  for (const auto& [name, what, why_not] : abilities) {
    json["abilities"][name] = {{"available", why_not.empty()},
                               {"reason", why_not.empty() ? Json() : Json(why_not)}};
  }
  return dump(json, 2) + '\n';
}

}  // namespace

ExitStatus doctor(const DoctorOptions& options) {
  report::Report found{.command = "doctor"};
  std::vector<Ability> abilities = {{"specs", "validate specs, predict cost and gate", ""}};
  try {
    // So that ceilings from a time when the GPU was busy or slowed can be replaced.
    std::error_code ignored;
    std::filesystem::remove_all(cache_dir() / cost::kCeilingsFolder, ignored);
    const run::Machine machine =
        run::Worker({.device = parse_device(options.device), .level = cost::Level::all}).machine();
    found.device = machine.device;
    std::ranges::move(abilities_of(machine), std::back_inserter(abilities));
  } catch (const Unavailable& error) {
    abilities.push_back({"run", "check kernels against LibTorch", error.what()});
    found.diagnostics.push_back({.code = "unavailable", .message = error.what()});
  }
  print((options.json ? as_json : as_text)(found, abilities));
  return found.device ? ExitStatus::passed : ExitStatus::unavailable;
}

}  // namespace poolcheck::cli
