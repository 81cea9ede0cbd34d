#include "check/outcome.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "cases/case_file.hpp"
#include "gpu/device.hpp"
#include "harness/fault.hpp"

namespace poolcheck::check {
namespace {

Status status_for(Code code, const cases::Case& item, Wanted wanted) {
  if (code == Code::unsupported) return item.workload ? Status::fail : Status::skipped;
  if (code == Code::reference_disagrees) {
    // A generated call that only the spec accepts says nothing of the kernel.
    return wanted.declared || !item.values.empty() ? Status::error : Status::skipped;
  }
  return status_of(code);
}

gpu::Sampler attempt(const Machine& machine, const Candidate& candidate, const cases::Case& item,
                     Wanted wanted, PhaseTimer& phases, report::CaseResult& result) {
  const spec::Binding binding = spec::bind(*candidate.op, item.call);
  if (binding.outcome == spec::Outcome::unbound)
    throw harness::Fault(Code::unbound, binding.reason);
  if (binding.outcome == spec::Outcome::rejected) {
    result.status = Status::rejected;
    result.code = Code::rule_violated;
    result.reason = binding.reason;
    result.expected_rejection = item.expect && item.expect->error;
    return {};
  }
  result.call = binding.call;
  result.predicted = binding.predicted;
  for (const TensorDesc& output : binding.outputs) result.outputs.push_back({output});
  gpu::Sampler sampler = examine(machine, candidate, cases::with_bound_call(item, binding.call),
                                 binding, wanted, phases, result);
  result.status = Status::pass;
  return sampler;
}

}  // namespace

Examined run_case(const Machine& machine, const Candidate& candidate, const cases::Case& item,
                  Wanted wanted, PhaseTimer& phases) {
  report::CaseResult result{.op = item.call.op,
                            .id = item.id,
                            .workload = item.workload,
                            .label = item.label,
                            .dtype = item.dtype,
                            .kernel = to_string(candidate.kernel),
                            .call = item.call,
                            .cost = cost::not_measured("the case did not pass")};
  const auto end = [&](Code code, const std::exception& error) {
    result.status = status_for(code, item, wanted);
    result.code = code;
    result.reason = error.what();
  };
  gpu::Sampler sampler;
  phases.take();
  try {
    sampler = attempt(machine, candidate, item, wanted, phases, result);
  } catch (const harness::Fault& fault) {
    end(fault.code(), fault);
  } catch (const OutOfMemory& error) {
    end(Code::too_large, error);
  } catch (const std::bad_alloc& error) {
    end(Code::too_large, error);
  } catch (const std::overflow_error& error) {
    end(Code::too_large, error);
  } catch (const gpu::Error& error) {
    end(Code::measurement_failed, error);
  } catch (const UsageError& error) {
    end(Code::invalid_case, error);
  } catch (const Unavailable& error) {
    end(Code::unavailable, error);
  } catch (const std::exception& error) {
    end(Code::internal_error, error);
  }
  result.phase_seconds = phases.take();
  return {std::move(result), std::move(sampler)};
}

}  // namespace poolcheck::check
