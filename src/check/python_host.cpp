#include "check/python_host.hpp"

#include <fmt/format.h>

#include <csignal>
#include <utility>

#include "base/errors.hpp"
#include "harness/fault.hpp"

namespace poolcheck::check {

PythonHost::PythonHost(PythonLauncher& launcher) {
  {
    auto [ours, theirs] = socket_pair();
    launcher.fork_host(theirs, memory_.file());
    channel_.emplace(std::move(ours));
  }
  const std::optional<std::string> line = channel_->receive();
  if (!line) launcher.refuse("it ended as it started");
  const Json hello = Json::parse(*line);
  if (hello.contains("code")) launcher.refuse(protocol::decode<protocol::Failure>(hello).reason);
  process_ = protocol::decode<protocol::Hello>(hello).process;
}

PythonHost::~PythonHost() {
  if (!alive()) return;
  kill(process_, SIGKILL);
  wait_for(process_);
}

Json PythonHost::exchange(const std::string& line) {
  if (!alive()) throw harness::Fault(Code::crash, "Python has ended");
  const std::optional<std::string> answer =
      channel_->send(line) ? channel_->receive() : std::nullopt;
  if (!answer) {
    throw harness::Fault(Code::crash,
                         "Python " + describe_end(wait_for(std::exchange(process_, 0))));
  }
  Json reply = Json::parse(*answer);
  if (!reply.contains("code")) return reply;
  const auto failure = protocol::decode<protocol::Failure>(reply);
  throw harness::Fault(failure.code, failure.reason);
}

void PythonHost::import(const protocol::Import& request) {
  try {
    ask(request);
  } catch (const harness::Fault& fault) {
    if (fault.code() == Code::usage) throw UsageError(fault.what());
    throw std::runtime_error(fmt::format(
        "{} does not load: {}", request.file.value_or(request.symbol).string(), fault.what()));
  }
}

void PythonHost::set_threads(int count) {
  if (std::exchange(threads_, count) != count) ask(protocol::SetThreads{count});
}

}  // namespace poolcheck::check
