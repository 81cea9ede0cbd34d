#include "check/session.hpp"

#include <fmt/format.h>

#include "author/draft.hpp"
#include "author/spec_check.hpp"
#include "base/errors.hpp"
#include "cases/case_file.hpp"
#include "check/builtin_ahead.hpp"
#include "check/outcome.hpp"
#include "gpu/compile_queue.hpp"
#include "gpu/device.hpp"
#include "protocol/wire.hpp"
#include "spec/load.hpp"

namespace poolcheck::check {
namespace {

bool is_same_case(const cases::Case& left, const cases::Case& right) {
  return left.id == right.id && left.seed == right.seed && left.call == right.call;
}

spec::Binding accepted_binding(const spec::OpSpec& op, const cases::Case& item) {
  spec::Binding binding = spec::bind(op, item.call);
  if (binding.outcome != spec::Outcome::accepted) throw std::runtime_error(binding.reason);
  return binding;
}

}  // namespace

std::string Session::answer(const std::string& request) {
  using namespace protocol;
  Json reply;
  try {
    reply = dispatch<Start, Load, Run, WarmUp, Sample, WriteOut, CheckReference, DraftSpec>(
        Json::parse(request), [this](const auto& typed) { return this->serve(typed); });
  } catch (const UsageError& error) {
    reply = encode(Refusal{error.what(), ExitStatus::usage});
  } catch (const Unavailable& error) {
    reply = encode(Refusal{error.what(), ExitStatus::unavailable});
  } catch (const std::exception& error) {
    reply = encode(Refusal{error.what(), ExitStatus::check_failed});
  }
  if (must_be_replaced()) reply[kReplace] = true;
  return dump(reply);
}

bool Session::must_be_replaced() const {
  return spent_ || (loader_ && loader_->has_lost_python()) ||
         (machine_.target.gpu && harness::context_is_lost());
}

protocol::Started Session::serve(const protocol::Start& request) {
  options_ = request;
  if (request.python) launcher_.start_early();
  specs_ = spec::load(request.specs, {.bind_shape_symbols = request.bind_shape_symbols});
  const protocol::Open target = choose_target(request.device, request.level);
  try {
    if (target.gpu) start_gpu(*target.gpu);
    machine_ = describe_machine(target);
    local_.emplace(target);
  } catch (const harness::Fault& fault) {
    throw Unavailable(fmt::format("cannot use the device: {}", fault.what()));
  }
  loader_.emplace(options_, specs_, machine_, *local_, launcher_);
  return static_cast<const protocol::Started&>(machine_);
}

/// Kernels compile in other processes, while this one starts CUPTI and measures the ceilings.
void Session::start_gpu(int index) {
  harness::select_gpu(index, options_.level);
  gpu::compile_ahead(harness::sweep_source(), gpu::current_device().architecture);
  if (options_.level != cost::Level::none) gpu::compile_probes_ahead();
  if (options_.builtin_calls.empty()) return;
  // No Python process is likely to want them, and taking them again is slow.
  gpu::keep_counters(!options_.python);
  queuing_ = queue_builtin_kernels(specs_, std::move(options_.builtin_calls), index,
                                   options_.level == cost::Level::all);
}

const spec::OpSpec& Session::find_op(const std::string& name) const {
  const spec::OpSpec* op = specs_.find(name);
  if (op == nullptr) throw UsageError(fmt::format("the specs have no op '{}'", name));
  return *op;
}

void Session::release() {
  if (std::exchange(held_, {})) candidate_->finish();
}

const Candidate& Session::begin(const cases::Case& item) {
  release();
  if (!candidate_ || candidate_->op != &find_op(item.call.op)) {
    throw UsageError(fmt::format("no kernel is loaded for {}", item.call.op));
  }
  return *candidate_;
}

protocol::Done Session::serve(const protocol::Load& request) {
  release();
  candidate_.reset();
  try {
    candidate_ = loader_.value().load(find_op(request.op), request);
  } catch (const NeedsNewProcess&) {
    spent_ = true;
  }
  return {};
}

report::CaseResult Session::run(const cases::Case& item, Wanted wanted, bool keep) {
  const Candidate& candidate = begin(item);
  // A case is kept so that other workers can take turns with this one, and they need the counters.
  loader_->keep_counters(!keep);
  Examined examined = run_case(machine_, candidate, item, wanted, phases_);
  if (keep && examined.sampler) {
    held_case_ = item;
    held_ = std::move(examined.sampler);
  } else {
    candidate.finish();
  }
  // The context that was lost may be Python's.
  if (examined.result.code == Code::cuda_fault) spent_ = true;
  return std::move(examined.result);
}

protocol::Ran Session::serve(const protocol::Run& request) {
  loader_.value().set_threads(request.threads);
  const bool declared = request.item.workload || request.measure;
  const Wanted wanted{.values = request.values, .measure = declared, .declared = declared};
  protocol::Ran ran{run(request.item, wanted, request.keep)};
  ran.result.loaded = loader_->take_provenance();
  if (const auto& loaded = ran.result.loaded) {
    ran.files.emplace(loaded->files.begin(), loaded->files.end());
  }
  return ran;
}

protocol::Done Session::serve(const protocol::WarmUp& request) {
  const Candidate& candidate = begin(request.item);
  try {
    const spec::Binding binding = accepted_binding(*candidate.op, request.item);
    warm_up(machine_, candidate, cases::with_bound_call(request.item, binding.call), binding);
  } catch (const harness::Fault& fault) {
    if (fault.code() == Code::cuda_fault) spent_ = true;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The case meets the same trouble when it runs, and reports it then.
  }
  candidate.finish();
  return {};
}

protocol::Samples Session::serve(const protocol::Sample& request) {
  if (!held_ || !is_same_case(held_case_, request.item)) {
    const report::CaseResult result = run(request.item, {.declared = true}, /*keep=*/true);
    if (!held_) return {.code = result.code, .reason = result.reason};
  }
  if (!machine_.why_no_times.empty()) throw Unavailable(machine_.why_no_times);
  try {
    return {held_(request.count)};
  } catch (const harness::Fault& fault) {
    release();
    if (fault.code() == Code::cuda_fault) spent_ = true;
    return {.code = fault.code(), .reason = fault.what()};
  }
}

protocol::WrittenOut Session::serve(const protocol::WriteOut& request) {
  const Candidate& candidate = begin(request.item);
  const spec::Binding binding = accepted_binding(*candidate.op, request.item);
  return {
      write_out(machine_, candidate, cases::with_bound_call(request.item, binding.call), binding)};
}

protocol::Findings Session::serve(const protocol::CheckReference& request) {
  const spec::OpSpec& op = find_op(request.op);
  if (op.check.reference.empty()) return {author::check_against_reference(op)};
  release();
  candidate_.reset();
  return {author::check_against_reference(op, *loader_.value().load_reference(op))};
}

protocol::Draft Session::serve(const protocol::DraftSpec& request) {
  return {author::draft_spec(request.ref_api)};
}

}  // namespace poolcheck::check
