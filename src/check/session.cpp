#include "check/session.hpp"

#include <fmt/format.h>

#include "author/draft.hpp"
#include "author/spec_check.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "cases/case_file.hpp"
#include "check/outcome.hpp"
#include "gpu/measure.hpp"
#include "harness/fault.hpp"
#include "spec/load.hpp"

namespace poolcheck::check {
namespace {

Json failure(const std::exception& error, ExitStatus status) {
  return {{"error", error.what()}, {"status", static_cast<int>(status)}};
}

PythonHost& started(std::unique_ptr<PythonHost>& host, const Target& target) {
  if (!host) host = std::make_unique<PythonHost>(target);
  return *host;
}

}  // namespace

Json Session::answer(const Json& request) {
  static const std::map<std::string, Json (Session::*)(const Json&)> handlers = {
      {"start", &Session::start},
      {"load", &Session::load},
      {"run", &Session::run},
      {"literal", &Session::literal},
      {"check_reference", &Session::check_reference},
      {"draft_spec", &Session::draft_spec},
  };
  Json reply;
  try {
    const auto handler = handlers.find(request.at("do"));
    if (handler == handlers.end()) throw UsageError("unknown request " + dump(request.at("do")));
    if (!local_ && handler->first != "start") throw UsageError("the worker has not been started");
    reply = (this->*handler->second)(request);
  } catch (const UsageError& error) {
    reply = failure(error, ExitStatus::usage);
  } catch (const Unavailable& error) {
    reply = failure(error, ExitStatus::unavailable);
  } catch (const std::exception& error) {
    reply = failure(error, ExitStatus::check_failed);
  }
  if (must_be_replaced()) reply["replace"] = true;
  return reply;
}

bool Session::must_be_replaced() const {
  return (python_kernel_ && !python_kernel_->alive()) ||
         (python_reference_ && !python_reference_->alive()) ||
         (machine_.target.gpu && harness::context_is_lost());
}

Json Session::start(const Json& request) {
  const auto paths = request.value("specs", std::vector<std::string>{});
  specs_ = spec::load({paths.begin(), paths.end()},
                      {.bind_shape_symbols = request.value("bind_shape_symbols", false)});
  const Target target =
      choose_target(request.value("device", "auto"), request.value("measure", "none"));
  try {
    // This starts CUPTI, which must come before LibTorch's first use of the GPU.
    local_ = std::make_unique<LocalRunner>(target);
  } catch (const harness::Fault& fault) {
    throw Unavailable(fmt::format("cannot use the device: {}", fault.what()));
  }
  machine_ = describe_machine(target);
  return {{"device", machine_.device},
          {"why_no_gpu", machine_.why_no_gpu},
          {"why_no_times", machine_.why_no_times},
          {"why_no_counters", machine_.why_no_counters}};
}

const spec::OpSpec& Session::find_op(const std::string& name) const {
  const spec::OpSpec* op = specs_.find(name);
  if (op == nullptr) throw UsageError(fmt::format("the specs have no op '{}'", name));
  return *op;
}

void Session::load_reference(Candidate& candidate, const std::string& given) {
  const spec::OpSpec& op = *candidate.op;
  const std::string& named = given.empty() ? op.check.reference : given;
  candidate.reference_is_libtorch = named.empty();
  if (named.empty()) {
    candidate.reference = libtorch_reference(op);
    return;
  }
  const FileAndSymbol function = locate(named);
  if (function.file.extension() != ".py") {
    throw UsageError(fmt::format("{} is no reference: give FILE.py:fn", named));
  }
  // It is given CPU tensors, whatever the kernel's device.
  PythonHost& python = started(python_reference_, {});
  python.load(function);
  candidate.reference = python_reference(op, python);
}

void Session::load_kernel(Candidate& candidate, const Json& cases) {
  candidate.runner = local_.get();
  if (candidate.kernel == "torch") {
    if (machine_.target.gpu && !machine_.why_no_baseline.empty()) {
      throw Unavailable("--kernel torch needs --device cpu here: " + machine_.why_no_baseline);
    }
    local_->use(reference_as_kernel(
        candidate.reference_is_libtorch ? candidate.reference : libtorch_reference(*candidate.op)));
    return;
  }
  const FileAndSymbol file = candidate.kernel == "builtin"
                                 ? FileAndSymbol{install_root() / "lib/libpoolcheck_kernels.so"}
                                 : locate(candidate.kernel);
  if (file.file.extension() == ".py") {
    candidate.runner = &started(python_kernel_, machine_.target);
    python_kernel_->load(file);
    return;
  }
  if (!libraries_.contains(candidate.kernel)) {
    libraries_.emplace(candidate.kernel, load_native(file, machine_.target.gpu));
  }
  const NativeKernel& native = libraries_.at(candidate.kernel);
  local_->use({native.call});
  if (native.prepare != nullptr) {
    preparation_.emplace(native.prepare, *candidate.op, cases.get<std::vector<cases::Case>>(),
                         machine_);
  }
}

Json Session::load(const Json& request) {
  candidate_ = {};
  preparation_.reset();
  Candidate candidate{.op = &find_op(request.at("op")), .kernel = request.at("kernel")};
  load_reference(candidate, request.value("reference", ""));
  load_kernel(candidate, request.value("cases", Json::array()));
  // A Python kernel is counted in its own process.
  gpu::keep_counters(candidate.runner == local_.get());
  candidate_ = std::move(candidate);
  return Json::object();
}

Json Session::run(const Json& request) {
  const auto item = request.at("case").get<cases::Case>();
  if (candidate_.op != &find_op(item.call.op)) {
    throw UsageError(fmt::format("no kernel is loaded for {}", item.call.op));
  }
  const Wanted wanted{.values = request.value("values", false),
                      .measure = item.workload || request.value("measure", false)};
  const report::CaseResult result = run_case(machine_, candidate_, item, wanted);
  Json reply = {{"result", result}};
  if (result.code == Code::cuda_fault) reply["replace"] = true;  // Perhaps Python's context.
  return reply;
}

Json Session::literal(const Json& request) {
  const auto item = request.at("case").get<cases::Case>();
  const spec::OpSpec& op = find_op(item.call.op);
  if (candidate_.op != &op) throw UsageError(fmt::format("no reference is loaded for {}", op.name));
  const spec::Binding binding = spec::bind(op, item.call);
  if (binding.outcome != spec::Outcome::accepted) throw std::runtime_error(binding.reason);
  return {{"case", write_out(machine_, op, *candidate_.reference,
                             cases::with_bound_call(item, binding.call), binding)}};
}

Json Session::check_reference(const Json& request) {
  return {{"diagnostics", author::check_against_reference(find_op(request.at("op")))}};
}

Json Session::draft_spec(const Json& request) {
  return {{"text", author::draft_spec(request.at("ref_api"))}};
}

}  // namespace poolcheck::check
