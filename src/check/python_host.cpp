#include "check/python_host.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/tools.hpp"
#include "gpu/device.hpp"
#include "harness/fault.hpp"
#include "harness/layout.hpp"

namespace poolcheck::check {
namespace {

constexpr const char* kRemedy =
    "set POOLCHECK_PYTHON to the Python that has your kernel's packages";

}  // namespace

PythonHost::PythonHost(const Target& target)
    : on_gpu_(target.gpu.has_value()), memory_file_(memfd_create("tensors", MFD_CLOEXEC)) {
  try {
    spawn();
    start(target);
  } catch (const std::exception& error) {
    stop();
    throw Unavailable(
        fmt::format("cannot use {}: {}; {}", python_program(), error.what(), kRemedy));
  }
}

PythonHost::~PythonHost() { stop(); }

void PythonHost::stop() {
  if (alive()) {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
  close(memory_file_);
}

void PythonHost::spawn() {
  int ends[2];
  if (memory_file_ < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw std::runtime_error(std::strerror(errno));
  }
  channel_ = std::make_unique<Channel>(ends[0]);
  std::vector<std::string> arguments{python_program(),
                                     "-u",
                                     install_root() / "share/poolcheck/python/host.py",
                                     install_root() / "lib/libpoolcheck_harness.so",
                                     std::to_string(ends[1]),
                                     std::to_string(memory_file_)};
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& text) { return text.data(); });

  // Duplicating a descriptor onto itself lets this one child inherit it.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], ends[1]);
  posix_spawn_file_actions_adddup2(&actions, memory_file_, memory_file_);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw std::runtime_error(std::strerror(error));
  process_ = child;
}

Json PythonHost::exchange(const Json& request) {
  if (!alive()) throw harness::Fault(Code::crash, "Python has ended");
  if (channel_->send(request)) {
    if (const auto line = channel_->receive()) return Json::parse(*line);
  }
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  throw harness::Fault(Code::crash,
                       WIFSIGNALED(status)
                           ? fmt::format("Python died: {}", strsignal(WTERMSIG(status)))
                           : fmt::format("Python exited with status {}", WEXITSTATUS(status)));
}

void PythonHost::load(const FileAndSymbol& function) {
  try {
    ask({{"do", "load"},
         {"file", std::filesystem::absolute(function.file).string()},
         {"symbol", function.symbol.empty() ? "run" : function.symbol}});
  } catch (const harness::Fault& fault) {
    if (fault.code() == Code::usage) throw UsageError(fault.what());
    throw std::runtime_error(
        fmt::format("{} does not load: {}", function.file.string(), fault.what()));
  }
}

void PythonHost::map(std::size_t bytes) {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
  memory_ = {};
  void* start = ftruncate(memory_file_, static_cast<off_t>(bytes)) == 0
                    ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file_, 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED)
    throw OutOfMemory(fmt::format("cannot share {} bytes with Python", bytes));
  memory_ = {static_cast<std::byte*>(start), bytes};
}

void PythonHost::transfer(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  if (on_gpu_) {
    gpu::copy(to, from, bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

std::vector<std::size_t> PythonHost::share(const std::vector<TensorDesc>& tensors,
                                           const std::vector<const void*>& sources) {
  constexpr std::size_t kAlignment = 256;
  std::vector<std::size_t> offsets{0};
  for (const TensorDesc& tensor : tensors) {
    offsets.push_back(offsets.back() + (harness::span_bytes(tensor) / kAlignment + 1) * kAlignment);
  }
  map(offsets.back() + kAlignment);
  offsets.pop_back();
  for (std::size_t i = 0; i < sources.size(); ++i) {
    transfer(&memory_[offsets[i]], sources[i], harness::span_bytes(tensors[i]));
  }
  return offsets;
}

Runner::Checked PythonHost::check(const harness::CallData& task) {
  std::vector<TensorDesc> tensors = task.call.inputs;
  tensors.insert(tensors.end(), task.outputs.begin(), task.outputs.end());
  const std::vector<std::size_t> offsets = share(tensors, task.sources);
  const std::size_t inputs = task.sources.size();

  // Python adds the address at which it maps the memory.
  harness::CallData shared = task;
  shared.upload = on_gpu_;
  for (std::size_t i = 0; i < inputs; ++i) shared.sources[i] = std::bit_cast<void*>(offsets[i]);
  for (std::size_t i = 0; i < task.results.size(); ++i) {
    shared.results[i] = std::bit_cast<void*>(offsets[inputs + i]);
  }
  Checked checked = Runner::check(shared);
  for (std::size_t i = 0; i < task.results.size(); ++i) {
    transfer(task.results[i], &memory_[offsets[inputs + i]], harness::span_bytes(task.outputs[i]));
  }
  return checked;
}

std::vector<PythonHost::Returned> PythonHost::evaluate(const Call& call,
                                                       const std::vector<const void*>& sources) {
  const std::vector<std::size_t> offsets = share(call.inputs, sources);
  const Json reply = ask({{"do", "evaluate"}, {"call", call}, {"sources", offsets}});
  map(reply.at("bytes"));
  std::vector<Returned> returned;
  for (const Json& output : reply.at("outputs")) {
    returned.push_back(
        {output.get<TensorDesc>(), &memory_[output.at("offset").get<std::size_t>()]});
  }
  return returned;
}

}  // namespace poolcheck::check
