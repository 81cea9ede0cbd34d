// poolcheck-compiler: fills the cache with the cubins that a worker asks for. It uses no GPU.

#include <fcntl.h>
#include <sys/resource.h>

#include <cstdio>

#include "base/channel.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "gpu/compile_queue.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): the worker does without a compiler that dies.
int main() {
  using namespace poolcheck;
  if (fcntl(gpu::kCompilerSocket, F_GETFD) != 0) {
    std::fputs("poolcheck-compiler is started by poolcheck; run that instead\n", stderr);
    return static_cast<int>(ExitStatus::usage);
  }
  // There is one for each core, and the worker needs a core too.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
  Channel channel{Descriptor(gpu::kCompilerSocket)};
  channel.exit_when_closed();
  while (const auto line = channel.receive()) {
    const Json request = Json::parse(*line);
    gpu::Source source{request.at("text"), {}, request.at("this_architecture_only")};
    for (const Json& header : request.at("headers")) {
      source.headers.push_back(
          {header.at(0).get_ref<const std::string&>(), header.at(1).get_ref<const std::string&>()});
    }
    try {
      gpu::compile(source, request.at("architecture"));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The worker then compiles it too, and reports the error where the kernel is needed.
    }
    if (!channel.send("")) break;
  }
}
