#include "run/worker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "protocol/wire.hpp"

namespace poolcheck::run {
namespace {

std::filesystem::path worker_program() {
  auto program = install_root() / "bin" / "poolcheck-worker";
  if (!std::filesystem::exists(program)) {
    throw Unavailable(fmt::format(
        "this command needs LibTorch, and there is no {}. A static build has none: build poolcheck "
        "with `make build` (POOLCHECK_STATIC_ONLY=OFF)",
        program.string()));
  }
  return program;
}

[[noreturn]] void throw_refusal(const protocol::Refusal& refusal) {
  if (refusal.status == ExitStatus::usage) throw UsageError(refusal.error);
  if (refusal.status == ExitStatus::unavailable) throw Unavailable(refusal.error);
  throw RequestFailed(refusal.error);
}

}  // namespace

template <class Request>
typename Request::Reply Worker::ask(const Request& request, Seconds limit) {
  try {
    const Json reply = Json::parse(child_->exchange(protocol::request_line(request), limit));
    if (reply.contains(protocol::kReplace)) child_->kill();
    if (reply.contains("error")) throw_refusal(protocol::decode<protocol::Refusal>(reply));
    return protocol::decode<typename Request::Reply>(reply);
  } catch (const ChildLost& lost) {
    throw ChildLost(with_output(fmt::format("the worker {}", lost.what())), lost.hung());
  } catch (const Json::exception& error) {
    // A kernel may have written over the worker's memory, or to its socket.
    child_->kill();
    throw ChildLost(with_output(fmt::format("the worker's answer is garbled: {}", error.what())),
                    /*hung=*/false);
  }
}

Worker::Worker(WorkerOptions options) : options_(std::move(options)) {
  if (options_.measure != "none") options_.level = protocol::parse_level(options_.measure).value();
  start();
  // Should it start again, a GPU that has failed must not be replaced by the CPU unseen.
  options_.device.kind =
      machine_.device.kind == "cpu" ? DeviceChoice::Kind::cpu : DeviceChoice::Kind::cuda;
}

void Worker::start() {
  child_.emplace(std::vector<std::string>{worker_program()});
  bytes_after_first_op_.reset();
  try {
    machine_ = ask(options_, kSetUpLimit);
  } catch (const ChildLost& lost) {
    throw Unavailable(fmt::format(
        "cannot start: {}\nIf a library is missing, add the lib folder of the PyTorch or CUDA "
        "toolkit that poolcheck was built with to LD_LIBRARY_PATH.",
        lost.what()));
  }
}

bool Worker::has_outgrown_itself() {
  // The driver and CUPTI keep copies of all GPU code that LibTorch has ever loaded, up to 200 MB
  // for an op, and only a new process is rid of them. Starting one costs a few seconds.
  const auto most_growth =
      std::max(std::size_t{256} << 20, static_cast<std::size_t>(machine_.free_host_bytes / 16));
  if (!has_loaded_) return false;
  const std::size_t bytes = child_->resident_bytes();
  if (!bytes_after_first_op_) bytes_after_first_op_ = bytes;
  return bytes > *bytes_after_first_op_ + most_growth;
}

std::string Worker::with_output(const std::string& text) const {
  const std::string tail = child_->output_tail();
  return tail.empty() ? text : fmt::format("{}\nIts last output:\n{}", text, tail);
}

void Worker::load(const LoadRequest& subject, const std::vector<cases::Case>& cases,
                  Seconds limit) {
  protocol::Load request{.op = subject.op, .kernel = parse_kernel(subject.kernel), .cases = cases};
  if (!subject.reference.empty()) request.reference = parse_kernel(subject.reference);
  if (request.kernel.is_native_file()) {
    if (!native_file_.empty() && native_file_ != request.kernel.file) start();
    native_file_ = request.kernel.file;
  }
  ask(request, limit);
  has_loaded_ = true;
}

report::CaseResult Worker::run(const cases::Case& item, RunFlags flags, Seconds limit) {
  protocol::Ran ran =
      ask(protocol::Run{item, flags.values, flags.measure, flags.keep, flags.threads}, limit);
  if (ran.files) ran.result.loaded->files.assign(ran.files->begin(), ran.files->end());
  return std::move(ran.result);
}

void Worker::warm_up(const cases::Case& item, Seconds limit) { ask(protocol::WarmUp{item}, limit); }

std::vector<cost::TimeSample> Worker::sample(const cases::Case& item, int count, Seconds limit) {
  protocol::Samples reply = ask(protocol::Sample{item, count}, limit);
  if (reply.code) throw SampleFailed(*reply.code, reply.reason);
  return std::move(reply.samples);
}

cases::Case Worker::literal(const cases::Case& item, Seconds limit) {
  return ask(protocol::WriteOut{item}, limit).item;
}

std::vector<Diagnostic> Worker::check_reference(const std::string& op) {
  return ask(protocol::CheckReference{op}, kSetUpLimit).diagnostics;
}

std::string Worker::draft_spec(const std::string& ref_api) {
  return ask(protocol::DraftSpec{ref_api}, kSetUpLimit).text;
}

}  // namespace poolcheck::run
