#include "author/observe.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>
#include <c10/util/ScopeExit.h>

#include "ops/flops.hpp"

namespace poolcheck::author {
namespace {

/// LibTorch's callbacks are plain functions, so they find their state here.
struct Observation {
  std::vector<ops::Primitive> calls;
  bool in_product = false;
};
thread_local Observation observation;

struct OpenCall : at::ObserverContext {
  ops::Primitive call;
};

Literal option_of(const c10::IValue& value) {
  if (value.isBool()) return {value.toBool()};
  if (value.isInt()) return {value.toInt()};
  if (!value.isList()) return {};
  Literal::List items;
  for (const c10::IValue& item : value.toListRef()) items.push_back(option_of(item));
  return {items};
}

bool is_defined_tensor(const c10::IValue& value) {
  return value.isTensor() && value.toTensor().defined();
}

std::unique_ptr<at::ObserverContext> begin_call(const at::RecordFunction& record) {
  const std::optional<c10::OperatorName> name = record.operator_name();
  if (observation.in_product || !name) return nullptr;
  const std::optional<c10::OperatorHandle> op = c10::Dispatcher::singleton().findSchema(*name);
  if (!op) return nullptr;
  auto open = std::make_unique<OpenCall>();
  ops::Primitive& call = open->call;
  call.op = name->name.substr(name->name.rfind(':') + 1);
  if (call.op.ends_with('_')) call.op.pop_back();
  call.pointwise = op->hasTag(at::Tag::pointwise);
  const std::vector<c10::Argument>& arguments = op->schema().arguments();
  for (std::size_t i = 0; i < std::min(arguments.size(), record.inputs().size()); ++i) {
    const c10::IValue& value = record.inputs()[i];
    if (is_defined_tensor(value)) {
      call.operands.push_back(
          {.name = arguments[i].name(), .shape = value.toTensor().sizes().vec()});
    } else {
      call.options.push_back({arguments[i].name(), option_of(value)});
    }
  }
  observation.in_product = ops::is_product(call.op);
  return open;
}

void end_call(const at::RecordFunction& record, at::ObserverContext* context) {
  if (context == nullptr) return;
  ops::Primitive& call = static_cast<OpenCall*>(context)->call;
  for (const c10::IValue& result : record.outputs()) {
    if (is_defined_tensor(result)) call.results.push_back(result.toTensor().sizes().vec());
  }
  observation.in_product = false;
  if (!call.results.empty()) observation.calls.push_back(std::move(call));
}

}  // namespace

std::vector<ops::Primitive> observe(const std::function<void()>& function) {
  observation = {};
  const at::CallbackHandle handle = at::addThreadLocalCallback(
      at::RecordFunctionCallback(begin_call, end_call).needsInputs(true).needsOutputs(true));
  const auto remove = c10::make_scope_exit([&] { at::removeCallback(handle); });
  function();
  return std::move(observation.calls);
}

}  // namespace poolcheck::author
