#include "check/examine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "check/expectation.hpp"
#include "check/gradients.hpp"
#include "check/measure.hpp"
#include "check/memory.hpp"
#include "check/random_op.hpp"
#include "harness/fault.hpp"

namespace poolcheck::check {
namespace {

using harness::Fault;

Judge judge_by(std::shared_ptr<Expectation> expectation) {
  return [expectation = std::move(expectation)](const Tensors& results) {
    return expectation->judge(results);
  };
}

/// One case, from drawing its inputs to its last check.
class Examination {
 public:
  Examination(const Machine& machine, const Candidate& candidate, const cases::Case& item,
              const spec::Binding& binding, Wanted wanted, PhaseTimer& phases,
              report::CaseResult& result)
      : machine_(machine),
        candidate_(candidate),
        item_(item),
        binding_(binding),
        wanted_(wanted),
        phases_(phases),
        result_(result) {}

  /// Gives the call that is to be measured.
  std::shared_ptr<KernelCall> check() {
    phases_.enter("draw");
    CaseInputs inputs = make_inputs(machine_, candidate_, item_, binding_);
    const std::optional<CaseInputs> other = draw_other(inputs.problem);
    if (other && !inputs.problem.any_values) inputs.problem.decoys = other->problem.inputs;
    const std::shared_ptr<KernelCall> call =
        candidate_.op->check.random ? check_random(inputs.problem) : check_forward(inputs, other);
    const bool is_generated = !wanted_.declared && item_.values.empty();
    if (call->verdict().vacuous && is_generated) {
      throw Fault(Code::vacuous, "no element of the right answer is a finite number");
    }
    return candidate_.backward ? check_backward(inputs.problem, call) : call;
  }

 private:
  using JudgeFor = std::function<Judge(const KernelCall&)>;

  /// A second set of inputs, where the harness cannot make its own or cannot judge the first call.
  [[nodiscard]] std::optional<CaseInputs> draw_other(const Problem& problem) const {
    const bool small = is_small(binding_);
    const bool as_decoy = !problem.any_values && (small || (machine_.target.gpu && !item_.huge));
    if (!as_decoy && (candidate_.op->check.deterministic || !small)) return std::nullopt;
    try {
      return make_other_inputs(machine_, candidate_, item_, binding_);
    } catch (const Fault& fault) {
      // A function may take the case's own values and not these.
      if (fault.code() != Code::reference_disagrees) throw;
    } catch (const ref::Refused&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::shared_ptr<KernelCall> start(const Problem& problem) const {
    make_room_for_harness(machine_, problem.binding);
    return std::make_shared<KernelCall>(machine_, *candidate_.runner, candidate_.python, problem,
                                        phases_);
  }

  /// Puts the verdict in the result, whose outputs from `first` on are this call's.
  void record(const KernelCall& call, const judge::Verdict& verdict, std::size_t first) {
    result_.outputs.resize(std::max(result_.outputs.size(), first + verdict.outputs.size()));
    for (std::size_t i = 0; i < verdict.outputs.size(); ++i) {
      report::OutputResult& output = result_.outputs[first + i];
      output = verdict.outputs[i];
      const at::Tensor& values = call.results()[i];
      if (wanted_.values && values.defined()) output.values = to_literals(values);
    }
    result_.precision =
        verdict.passed() ? std::max(result_.precision, verdict.precision) : verdict.precision;
    result_.precision_allowed = verdict.allowed;
    result_.error_kind = verdict.kind;
    if (!verdict.why_on_cpu.empty()) result_.reference_on_cpu = verdict.why_on_cpu;
  }

  /// What to add to the reason if the values are wrong.
  [[nodiscard]] std::string hint_for(const KernelCall& call) const {
    if (candidate_.kernel.kind == KernelKind::torch && candidate_.reference_is_libtorch) {
      return "; docs/judging.md lists where PyTorch is known to err";
    }
    // A few outputs stay the same by chance.
    const auto is_long = [](const at::Tensor& result) {
      return result.defined() && result.numel() > 16;
    };
    const bool kept = call.checked().ignored_values &&
                      std::ranges::any_of(call.results(), is_long) &&
                      item_.fill == cases::Fill::normal && item_.values.empty();
    return kept ? "; other input values had given the same outputs: is a result kept between calls?"
                : "";
  }

  std::shared_ptr<KernelCall> verify(const Problem& problem, const JudgeFor& judge_for) {
    const std::size_t first = problem.options.backward ? forward_results_ : 0;
    std::shared_ptr<KernelCall> call = start(problem);
    if (!problem.options.backward) result_.path = call->checked().path;
    try {
      call->verify(judge_for(*call));
    } catch (const Fault& fault) {
      if (fault.code() == Code::nondeterministic) record(*call, call->verdict(), first);
      if (fault.code() != Code::wrong_values) throw;
      record(*call, call->verdict(), first);
      throw Fault(fault.code(), fault.what() + hint_for(*call));
    }
    record(*call, call->verdict(), first);
    return call;
  }

  /// Verifies each configuration that `check.autotune` asks for, and last the one to be measured.
  std::shared_ptr<KernelCall> verify_configurations(Problem problem, const JudgeFor& judge_for) {
    const std::string& mode = candidate_.op->check.autotune;
    const bool tunes = mode == "always" || wanted_.declared;
    int count = mode == "each" || !tunes ? 1 : 0;
    for (int index = 0; index < count; ++index) {
      problem.options.configuration = index;
      try {
        std::shared_ptr<KernelCall> call = verify(problem, judge_for);
        if (mode == "each") count = call->observed().configurations;
        // A kernel with no autotuner has just run as it always does.
        if (index + 1 >= count && (!tunes || count == 0)) return call;
      } catch (const Fault& fault) {
        if (mode != "each") throw;
        throw Fault(fault.code(),
                    fmt::format("{} (with autotune configuration {})", fault.what(), index + 1));
      }
    }
    problem.options.configuration.reset();
    return verify(problem, judge_for);
  }

  /// As `reshape` does, and no op that computes.
  [[nodiscard]] bool reference_gives_views(const Problem& problem) const try {
    if (!candidate_.reference) return true;  // A gradient may well be the one that came in.
    Tensors inputs = problem.inputs;
    for (at::Tensor& input : inputs) {
      if (input.defined() && input.is_floating_point()) input = input.to(at::kDouble);
    }
    for (const at::Tensor& output :
         candidate_.reference->call(inputs, problem.binding.call.params)) {
      for (const at::Tensor& input : inputs) {
        if (input.defined() && output.defined() && output.is_alias_of(input)) return true;
      }
    }
    return false;
  } catch (const ref::Refused&) {
    return false;
  }

  /// The harness holds a kernel's first call to the bits of a later one. Where they may differ, the
  /// first call is judged instead, on inputs of its own. An autotuner's trials happen within it.
  void check_first_call(const CaseInputs& other) {
    std::shared_ptr<Expectation> expectation;
    try {
      expectation = expect(candidate_, other);
    } catch (const ref::Refused&) {
      return;
    }
    Problem problem = other.problem;
    problem.any_values = false;
    if (candidate_.op->check.autotune != "always" && !wanted_.declared)
      problem.options.configuration = 0;
    verify(problem, [&](const KernelCall&) { return judge_by(expectation); });
  }

  std::shared_ptr<KernelCall> check_forward(const CaseInputs& inputs,
                                            const std::optional<CaseInputs>& other) {
    // The reference goes first: a kernel cannot be blamed for a call that it refuses.
    phases_.enter("reference");
    const std::shared_ptr<Expectation> expectation = expect(candidate_, inputs);
    if (other && !candidate_.op->check.deterministic && is_small(binding_))
      check_first_call(*other);
    std::shared_ptr<KernelCall> call = verify_configurations(
        inputs.problem, [&](const KernelCall&) { return judge_by(expectation); });
    if (item_.expect && !item_.expect->error) {
      const judge::Verdict stated = expectation->judge(call->results(), &*item_.expect);
      if (!stated.malformed.empty()) throw Fault(Code::malformed_output, stated.malformed);
      if (!stated.passed()) {
        record(*call, stated, 0);
        throw Fault(Code::wrong_values, stated.reason + " by the case's `expect`");
      }
    }
    const std::string& alias = call->observed().alias;
    if (!alias.empty() && candidate_.kernel.kind == KernelKind::python &&
        !reference_gives_views(inputs.problem)) {
      throw Fault(Code::aliased_output, alias + ", where the reference gives a new tensor");
    }
    return call;
  }

  std::shared_ptr<KernelCall> check_random(const Problem& problem) {
    const Tensors other = start(with_seed(problem, item_.seed, /*another=*/true))->results();
    Judge judge = random_judge(problem, other);
    return verify_configurations(with_seed(problem, item_.seed, /*another=*/false),
                                 [&](const KernelCall&) { return judge; });
  }

  std::shared_ptr<KernelCall> check_backward(const Problem& forward,
                                             const std::shared_ptr<KernelCall>& forward_call) {
    phases_.enter("draw");
    const std::optional<Problem> backward = backward_of(forward, item_);
    if (!backward) {
      throw Fault(Code::not_run, "its values are right, but it has no gradient for --backward");
    }
    forward_results_ = forward_call->results().size();
    result_.predicted.reset();  // The spec's formulas are those of the forward pass.
    std::shared_ptr<Expectation> expectation;
    try {
      return verify_configurations(*backward, [&](const KernelCall& call) {
        phases_.enter("reference");
        if (!expectation) {
          expectation = expect_gradients(candidate_, *backward, call.observed().detached);
        }
        return judge_by(expectation);
      });
    } catch (const Fault& fault) {
      throw Fault(fault.code(), fmt::format("in the backward pass, {}", fault.what()));
    }
  }

  const Machine& machine_;
  const Candidate& candidate_;
  const cases::Case& item_;
  const spec::Binding& binding_;
  Wanted wanted_;
  PhaseTimer& phases_;
  report::CaseResult& result_;
  std::size_t forward_results_ = 0;
};

}  // namespace

gpu::Sampler examine(const Machine& machine, const Candidate& candidate, const cases::Case& item,
                     const spec::Binding& binding, Wanted wanted, PhaseTimer& phases,
                     report::CaseResult& result) try {
  require_room_for(machine, candidate, binding);
  const std::shared_ptr<KernelCall> call =
      Examination(machine, candidate, item, binding, wanted, phases, result).check();
  if (!machine.why_no_times.empty()) {
    result.cost = cost::not_measured(machine.why_no_times);
  } else if (wanted.measure) {
    phases.enter("time");
    measure(machine, candidate, *call, result);
    result.precision = std::max(result.precision, call->verdict().precision);
  } else {
    result.cost = cost::not_measured("only declared workloads are measured");
  }
  return [call](int count) { return call->sample_times(count); };
} catch (const Fault& fault) {
  if (fault.code() == Code::out_of_memory && is_large(binding)) throw OutOfMemory(fault.what());
  throw;
} catch (const ref::Refused& error) {
  throw Fault(
      Code::reference_disagrees,
      fmt::format("the spec accepts this call, but the reference does not: {}", error.what()));
} catch (const judge::NoBound& error) {
  throw Fault(Code::reference_error, error.what());
} catch (const c10::OutOfMemoryError& error) {
  throw OutOfMemory(error.what_without_backtrace());
} catch (const c10::Error& error) {
  throw std::runtime_error(error.what_without_backtrace());
}

void warm_up(const Machine& machine, const Candidate& candidate, const cases::Case& item,
             const spec::Binding& binding) {
  require_room_for(machine, candidate, binding);
  PhaseTimer phases;
  Problem problem = make_inputs(machine, candidate, item, binding).problem;
  if (candidate.backward) problem = backward_of(problem, item).value();
  const KernelCall call(machine, *candidate.runner, candidate.python, problem, phases);
}

cases::Case write_out(const Machine& machine, const Candidate& candidate, cases::Case item,
                      const spec::Binding& binding) {
  const CaseInputs inputs = make_inputs(machine, candidate, item, binding);
  // Values alone would not bring back what is drawn beside them from the case's seed.
  const auto is_given = [&](const TensorDesc& input) {
    return !input.present || index_of(candidate.op->inputs, input.name);
  };
  if (candidate.backward || candidate.op->check.random ||
      (inputs.forward && !std::ranges::all_of(inputs.forward->binding.call.inputs, is_given))) {
    return item;
  }
  item.values.clear();
  for (const at::Tensor& input : inputs.problem.inputs) {
    item.values.push_back(input.defined() ? to_literals(input) : Literal::List{});
  }
  item.expect.emplace();
  for (const at::Tensor& output : expect(candidate, inputs)->outputs()) {
    if (!output.defined()) continue;
    item.expect->outputs.push_back({dtype_of(output), output.sizes().vec(), to_literals(output)});
  }
  return item;
}

}  // namespace poolcheck::check
