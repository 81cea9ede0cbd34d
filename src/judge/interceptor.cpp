#include "judge/interceptor.hpp"

#include <c10/core/AutogradState.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>
#include <torch/library.h>

namespace poolcheck::judge {
namespace {

/// The one key that LibTorch leaves free for a mode. It comes before autograd, and so sees
/// composite ops whole.
constexpr c10::DispatchKey kModeKey = c10::DispatchKey::TESTING_ONLY_GenericMode;

using Unintercepted = c10::impl::ExcludeDispatchKeyGuard;

thread_local Interceptor* current_interceptor = nullptr;

void intercept_boxed(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) {
  current_interceptor->intercept(op, keys, stack);
}

void register_mode() {
  // Never destroyed: the dispatcher may be gone first.
  [[maybe_unused]] static const auto* const library = [] {
    auto* made = new torch::Library(torch::Library::IMPL, "_", kModeKey, __FILE__, __LINE__);
    made->fallback(torch::CppFunction::makeFromBoxedFunction<intercept_boxed>());
    return made;
  }();
}

std::string_view plain_name(const c10::OperatorHandle& op) {
  std::string_view name = op.operator_name().name;
  name.remove_prefix(name.find("::") + 2);
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

bool is_written(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

bool is_view(const c10::OperatorHandle& op) {
  const auto& returns = op.schema().returns();
  return op.hasTag(at::Tag::inplace_view) ||
         (!returns.empty() && returns.front().alias_info() != nullptr &&
          !is_written(returns.front()));
}

bool is_inexact_value(const c10::IValue& value) {
  if (!value.isTensor() || !value.toTensor().defined()) return false;
  return value.toTensor().is_floating_point() || value.toTensor().is_complex();
}

}  // namespace

c10::Stack Step::call(c10::Stack given) const {
  op.callBoxed(given);
  return given;
}

c10::Stack Step::with(
    const std::function<at::Tensor(const at::Tensor&, std::size_t)>& change) const {
  c10::Stack changed = arguments;
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (changed[i].isTensor() && is_float64(changed[i].toTensor())) {
      changed[i] = change(changed[i].toTensor(), i);
    }
  }
  return changed;
}

Tensors Step::operands() const {
  Tensors tensors = data_of(arguments);
  std::erase_if(tensors, [](const at::Tensor& tensor) { return !is_float64(tensor); });
  return tensors;
}

bool Step::writes(std::size_t argument) const {
  return is_written(op.schema().arguments()[argument]);
}

Tensors data_of(const c10::Stack& values) {
  Tensors tensors;
  for (const c10::IValue& value : values) {
    if (value.isTensor() && value.toTensor().defined())
      tensors.push_back(value.toTensor().variable_data());
  }
  return tensors;
}

Tensors Interceptor::run(const std::function<Tensors()>& function) {
  register_mode();
  // A backward pass must stay on this thread, and keep its steps' order.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  current_interceptor = this;
  const c10::impl::IncludeDispatchKeyGuard mode(kModeKey);
  return function();
}

bool Interceptor::decompose(const c10::OperatorHandle& op, std::string_view name,
                            c10::Stack& stack) {
  const ref::Decomposition decomposition = ref::find_decomposition(name);
  const auto& declared = op.schema().arguments();
  if (decomposition == nullptr || std::ranges::any_of(declared, &c10::Argument::is_out))
    return false;
  const auto given = torch::jit::last(stack, declared.size());
  const at::Tensor first = given.front().isTensor() ? given.front().toTensor() : at::Tensor();
  if (!is_float64(first) || first.numel() == 0) return false;

  ++depth_;
  const auto leave = c10::make_scope_exit([this] { --depth_; });
  const auto rescale = [this](const at::Tensor& values) {
    const Unintercepted plain(kModeKey);
    return rescaled(values);
  };
  Tensors results =
      decomposition({op.schema(), given}, {rescale, empty_softmax_is_zero(), in_loss_});
  if (results.empty()) return false;
  if (is_written(declared.front())) results.front() = first.copy_(results.front());
  torch::jit::drop(stack, declared.size());
  stack.insert(stack.end(), results.begin(), results.end());
  return true;
}

void Interceptor::intercept(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                            c10::Stack* stack) {
  const std::string_view name = plain_name(op);
  if (decompose(op, name, *stack)) return;
  // On any device, the CPU's form of these is a loop of plain calls.
  if (ref::loops_over_list(name))
    return op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
  if (op.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd) &&
      !op.hasKernelForDispatchKey(c10::DispatchKey::CPU)) {
    const bool was_in_loss = std::exchange(in_loss_, in_loss_ || ref::is_loss(name));
    op.redispatchBoxed(keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, kModeKey),
                       stack);
    in_loss_ = was_in_loss;
    return;
  }

  const Unintercepted plain(kModeKey);
  const std::size_t count = op.schema().arguments().size();
  const auto given = torch::jit::last(*stack, count);
  const ops::StepKind kind = ops::step_kind(name);
  const bool may_give_floats =
      kind != ops::StepKind::unknown || std::ranges::any_of(given, is_inexact_value);
  if (kind == ops::StepKind::random) {
    // Its runs would differ by far more than rounding, and so accept anything.
    throw ref::Refused(fmt::format(
        "it draws random numbers with {}; state what must hold with `check.random`", name));
  }
  if (kind == ops::StepKind::move || is_view(op) || !may_give_floats) return op.callBoxed(stack);
  const c10::Stack results =
      carry_out({op, kind, given.vec(), depth_ > 0, ops::is_long_product(name)});
  torch::jit::drop(*stack, count);
  stack->insert(stack->end(), results.begin(), results.end());
}

}  // namespace poolcheck::judge
