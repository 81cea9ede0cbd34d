#include "run/worker.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/json.hpp"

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

[[noreturn]] void throw_refusal(const Json& reply) {
  const auto message = reply.at("error").get<std::string>();
  const auto status = static_cast<ExitStatus>(reply.value("status", 1));
  if (status == ExitStatus::usage) throw UsageError(message);
  if (status == ExitStatus::unavailable) throw Unavailable(message);
  throw RequestFailed(message);
}

}  // namespace

Worker::Worker(const WorkerOptions& options) : child_(worker_program()) {
  try {
    const Json reply = request<Json>({{"do", "start"},
                                      {"device", options.device},
                                      {"measure", options.measure},
                                      {"specs", options.specs},
                                      {"bind_shape_symbols", options.bind_shape_symbols}},
                                     "", kSetUpLimit);
    machine_ = {reply.at("device").get<report::Device>(), reply.value("why_no_gpu", ""),
                reply.value("why_no_times", ""), reply.value("why_no_counters", "")};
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
  constexpr std::size_t kMostGrowth = std::size_t{256} << 20;
  if (!has_loaded_) return false;
  const std::size_t bytes = child_.resident_bytes();
  if (!bytes_after_first_op_) bytes_after_first_op_ = bytes;
  return bytes > *bytes_after_first_op_ + kMostGrowth;
}

std::string Worker::with_output(const std::string& text) const {
  const std::string tail = child_.output_tail();
  return tail.empty() ? text : fmt::format("{}\nIts last output:\n{}", text, tail);
}

void Worker::load(const LoadRequest& subject, const std::vector<cases::Case>& cases,
                  Seconds limit) {
  request<Json>({{"do", "load"},
                 {"op", subject.op},
                 {"kernel", subject.kernel},
                 {"reference", subject.reference},
                 {"cases", cases}},
                "", limit);
  has_loaded_ = true;
}

report::CaseResult Worker::run(const cases::Case& item, RunFlags flags, Seconds limit) {
  const Json message = {
      {"do", "run"}, {"case", item}, {"values", flags.values}, {"measure", flags.measure}};
  return request<report::CaseResult>(message, "/result", limit);
}

cases::Case Worker::literal(const cases::Case& item, Seconds limit) {
  return request<cases::Case>({{"do", "literal"}, {"case", item}}, "/case", limit);
}

std::vector<Diagnostic> Worker::check_reference(const std::string& op) {
  return request<std::vector<Diagnostic>>({{"do", "check_reference"}, {"op", op}}, "/diagnostics",
                                          kSetUpLimit);
}

std::string Worker::draft_spec(const std::string& ref_api) {
  return request<std::string>({{"do", "draft_spec"}, {"ref_api", ref_api}}, "/text", kSetUpLimit);
}

template <class Answer>
Answer Worker::request(const Json& message, const char* pointer, Seconds limit) {
  try {
    const Json reply = Json::parse(child_.exchange(dump(message), limit));
    if (reply.value("replace", false)) child_.kill();
    if (reply.contains("error")) throw_refusal(reply);
    return reply.at(Json::json_pointer(pointer)).get<Answer>();
  } catch (const ChildLost& lost) {
    throw ChildLost(with_output(fmt::format("the worker {}", lost.what())), lost.hung());
  } catch (const Json::exception& error) {
    // A kernel may have written over the worker's memory, or to its socket.
    child_.kill();
    throw ChildLost(with_output(fmt::format("the worker's answer is garbled: {}", error.what())),
                    /*hung=*/false);
  }
}

}  // namespace poolcheck::run
