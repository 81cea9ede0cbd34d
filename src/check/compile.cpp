#include "check/compile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "base/files.hpp"
#include "base/program.hpp"
#include "base/tools.hpp"
#include "check/system_files.hpp"

namespace poolcheck::check {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

std::string run_compiler(Command command, const Command& more, const fs::path& source) {
  command.insert(command.end(), more.begin(), more.end());
  const ProgramResult result = run_program(command);
  if (result.status != 0) {
    throw std::runtime_error(
        fmt::format("{} does not compile:\n{}{}", source.string(), result.err, result.out));
  }
  return result.out;
}

/// Adds each default that the spec's own flags leave open, and then those flags.
void add_flags(Command& command, const Command& defaults, const spec::BuildSettings& build) {
  const auto kind_of = [](std::string_view flag) {
    for (const std::string_view kind : {"-O", "-std", "-gencode"}) {
      if (flag.starts_with(kind)) return kind;
    }
    return flag.starts_with("-arch") ? "-gencode" : flag;
  };
  Command given = command;
  given.insert(given.end(), build.flags.begin(), build.flags.end());
  for (const std::string& flag : defaults) {
    if (std::ranges::count(given, kind_of(flag), kind_of) == 0) command.push_back(flag);
  }
  command.insert(command.end(), build.flags.begin(), build.flags.end());
}

/// `to_linker` is what makes the compiler pass an option on to the linker.
void add_libraries(Command& link_flags, const spec::CheckSettings& check,
                   std::string_view to_linker) {
  for (const std::string& library : check.build.libraries) {
    if (library.find('/') == std::string::npos) {
      link_flags.push_back("-l" + library);
    } else {
      const fs::path file = (check.folder / library).lexically_normal();
      link_flags.push_back(fmt::format("{}{}", to_linker, file.string()));
      link_flags.push_back(fmt::format("{}-rpath={}", to_linker, file.parent_path().string()));
    }
  }
  for (const std::string& flag : check.build.flags) {
    if (flag.starts_with("-L/"))
      link_flags.push_back(fmt::format("{}-rpath={}", to_linker, flag.substr(2)));
  }
}

Built compile(Command command, const Command& link_flags, const fs::path& source,
              const spec::BuildSettings& build, const std::vector<const char*>& variables) {
  Built built;
  std::ranges::copy_if(command.begin() + 1, command.end(), std::back_inserter(built.flags),
                       [](const std::string& flag) { return flag.find('/') == std::string::npos; });
  std::string key = run_compiler(command, {"--version"}, source);
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (value == nullptr) continue;
    const std::string setting = fmt::format("{}={}", variable, value);
    key += setting;
    if (setting.find('/') == std::string::npos) built.flags.push_back(setting);
  }
  for (const fs::path& folder : build.include) command.push_back("-I" + folder.string());
  command.push_back("-I" + (install_root() / "include").string());
  command.push_back(fs::absolute(source));
  key += fmt::format("{} {}", command, link_flags);
  for (const std::string& file : prerequisites(run_compiler(command, {"-M"}, source))) {
    key += fs::absolute(file).string() + fingerprint(read_file(file));
  }
  // A static library becomes a part of the result.
  for (const std::string& flag : link_flags) {
    if (!flag.ends_with(".a") || flag.find('/') == std::string::npos) continue;
    key += fingerprint(read_file(built.files.emplace_back(flag.substr(flag.find('/')))));
  }

  built.library = fs::absolute(cache_dir()) / "libraries" / fmt::format("{}.so", fingerprint(key));
  const fs::path rule = fs::path(built.library).replace_extension(".d");
  if (!fs::exists(built.library) || !fs::exists(rule)) {
    // Several workers may build the same file at once.
    fs::create_directories(rule.parent_path());
    const std::string draft = fmt::format("{}.{}.tmp", built.library.string(), getpid());
    command.insert(command.end(), link_flags.begin(), link_flags.end());
    // Unlike -M, -MMD leaves out the compiler's own headers.
    run_compiler(command, {"-shared", "-MMD", "-MF", draft + ".d", "-o", draft}, source);
    fs::rename(draft + ".d", rule);
    fs::rename(draft, built.library);
  }
  built.files.insert(built.files.begin(), fs::absolute(source));
  for (const std::string& file : prerequisites(read_file(rule))) {
    if (file != built.files.front() && !is_system_file(file))
      built.files.push_back(fs::absolute(file));
  }
  return built;
}

}  // namespace

Built compile_cpp(const fs::path& source, const spec::CheckSettings& check) {
  Command command = cpp_command();
  add_flags(command, {"-std=c++20", "-O2", "-fPIC", "-pthread"}, check.build);
  // -Bsymbolic: a function of the kernel's is not replaced by LibTorch's of the same name.
  Command link_flags{"-Wl,-z,defs", "-Wl,-Bsymbolic"};
  add_libraries(link_flags, check, "-Wl,");
  return compile(command, link_flags, source, check.build, {});
}

Built compile_cuda(const fs::path& source, const spec::CheckSettings& check, int architecture) {
  Command command = cuda_command();
  // From 9.0 on, the `a` target adds the instructions that only this architecture has.
  const std::string target = fmt::format("{}{}", architecture, architecture >= 90 ? "a" : "");
  add_flags(command,
            {"-std=c++20", "-O3", "-lineinfo", "-Xcompiler=-fPIC",
             fmt::format("-gencode=arch=compute_{0},code=sm_{0}", target)},
            check.build);
  // A shared runtime lets the harness see a failed launch that the kernel did not ask about.
  Command link_flags{"-cudart=shared", "-Xlinker=-Bsymbolic"};
  if (const fs::path nvcc = command.front(); nvcc.is_absolute()) {
    // Another toolkit's runtime is not the one that the worker has loaded.
    const std::string toolkit = fs::weakly_canonical(nvcc).parent_path().parent_path();
    link_flags.push_back(fmt::format("-Xlinker=-rpath={0}/lib64:{0}/lib", toolkit));
  }
  add_libraries(link_flags, check, "-Xlinker=");
  return compile(command, link_flags, source, check.build,
                 {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"});
}

std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> files(1);
  const std::size_t colon = rule.find(": ");
  for (std::size_t i = colon == std::string_view::npos ? rule.size() : colon + 1; i < rule.size();
       ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++i];
    } else if (pair != "\\\n" && std::strchr(" \t\n", rule[i]) == nullptr) {
      files.back() += rule[i];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  if (files.back().empty()) files.pop_back();
  return files;
}

}  // namespace poolcheck::check
