#include "check/session.hpp"

#include <fmt/format.h>

#include "author/draft.hpp"
#include "author/spec_check.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "cases/case_file.hpp"
#include "check/outcome.hpp"
#include "gpu/device.hpp"
#include "gpu/measure.hpp"
#include "harness/fault.hpp"
#include "harness/free_memory.hpp"
#include "protocol/wire.hpp"
#include "spec/load.hpp"

namespace poolcheck::check {
namespace {

Json failure(const std::exception& error, ExitStatus status) {
  return protocol::encode(protocol::Refusal{error.what(), status});
}

PythonHost& started(std::unique_ptr<PythonHost>& host, const Target& target) {
  if (!host) host = std::make_unique<PythonHost>(target);
  return *host;
}

}  // namespace

Json Session::answer(const Json& request) {
  using namespace protocol;
  Json reply;
  try {
    reply = dispatch<Start, Load, Run, WriteOut, CheckReference, DraftSpec>(
        request, [this](const auto& typed) { return serve(typed); });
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
  return faulted_ || (python_kernel_ && !python_kernel_->alive()) ||
         (python_reference_ && !python_reference_->alive()) ||
         (machine_.target.gpu && harness::context_is_lost());
}

protocol::Started Session::serve(const protocol::Start& request) {
  specs_ = spec::load(request.specs, {.bind_shape_symbols = request.bind_shape_symbols});
  const Target target =
      choose_target(to_string(request.device), std::string(protocol::to_string(request.level)));
  try {
    // This starts CUPTI, which must come before LibTorch's first use of the GPU.
    local_ = std::make_unique<LocalRunner>(target);
  } catch (const harness::Fault& fault) {
    throw Unavailable(fmt::format("cannot use the device: {}", fault.what()));
  }
  machine_ = describe_machine(target);
  return {machine_.device,
          machine_.why_no_gpu,
          machine_.why_no_times,
          machine_.why_no_counters,
          harness::available_host_bytes(),
          target.gpu ? static_cast<double>(gpu::free_bytes()) : 0};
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

void Session::load_kernel(Candidate& candidate, const std::vector<cases::Case>& cases) {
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
    preparation_.emplace(native.prepare, *candidate.op, cases, machine_);
  }
}

protocol::Done Session::serve(const protocol::Load& request) {
  candidate_ = {};
  preparation_.reset();
  Candidate candidate{.op = &find_op(request.op), .kernel = to_string(request.kernel)};
  load_reference(candidate, request.reference ? to_string(*request.reference) : "");
  load_kernel(candidate, request.cases);
  // A Python kernel is counted in its own process.
  gpu::keep_counters(candidate.runner == local_.get());
  candidate_ = std::move(candidate);
  return {};
}

protocol::Ran Session::serve(const protocol::Run& request) {
  const cases::Case& item = request.item;
  if (candidate_.op != &find_op(item.call.op)) {
    throw UsageError(fmt::format("no kernel is loaded for {}", item.call.op));
  }
  const Wanted wanted{.values = request.values, .measure = item.workload || request.measure};
  const report::CaseResult result = run_case(machine_, candidate_, item, wanted);
  faulted_ = result.code == Code::cuda_fault;  // Perhaps Python's context.
  return {result};
}

protocol::WrittenOut Session::serve(const protocol::WriteOut& request) {
  const cases::Case& item = request.item;
  const spec::OpSpec& op = find_op(item.call.op);
  if (candidate_.op != &op) throw UsageError(fmt::format("no reference is loaded for {}", op.name));
  const spec::Binding binding = spec::bind(op, item.call);
  if (binding.outcome != spec::Outcome::accepted) throw std::runtime_error(binding.reason);
  return {write_out(machine_, op, *candidate_.reference, cases::with_bound_call(item, binding.call),
                    binding)};
}

protocol::Findings Session::serve(const protocol::CheckReference& request) {
  return {author::check_against_reference(find_op(request.op))};
}

protocol::Draft Session::serve(const protocol::DraftSpec& request) {
  return {author::draft_spec(request.ref_api)};
}

}  // namespace poolcheck::check
