#include "spec/bind.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "spec/binder/binder.hpp"

namespace poolcheck::spec {
namespace {

using expr::Value;

Binding malformed(const OpSpec& op) {
  return {.reason = "the entry has errors; `poolcheck validate` shows them",
          .location = op.location,
          .call = {.op = op.name},
          .code = "not-checked"};
}

/// Adds to a workload's call what its row says and its inputs and params do not.
void carry_symbols(const OpSpec& op, const Row& row, Binding& binding) {
  const Program& program = *op.program;
  Binding again = Binder(op).tensors_of(binding.call);
  const auto carry = [&](const std::string& name, Literal value) {
    binding.call.symbols.push_back({name, std::move(value)});
    again = Binder(op).tensors_of(binding.call);
  };
  for (const auto& [slot, value] : row.symbols) {
    const std::string& name = program.names[slot];
    if (!again.symbols.contains(name)) carry(name, binding.symbols.at(name));
  }
  for (std::size_t i = 0; i < binding.outputs.size(); ++i) {
    const TensorDesc& output = binding.outputs[i];
    const auto found = [&] {
      return std::ranges::find(again.outputs, output.name, &TensorDesc::name);
    };
    if (row.shapes[op.inputs.size() + i] && (found() == again.outputs.end() || !found()->present))
      carry(output.name + "_shape", *expr::to_literal(Value::tuple_of(output.shape)));
    if (found() != again.outputs.end() && found()->dtype != output.dtype)
      carry(output.name + "_dtype", {std::string(info(output.dtype).name)});
  }
}

}  // namespace

std::string wrong_type(const ParamSpec& param, const Literal& value) {
  return fmt::format("'{}' must be {}, not {:.80}", param.name, param.type.text, to_string(value));
}

Binding bind(const OpSpec& op, const Call& call) {
  return op.program ? Binder(op).call(call) : malformed(op);
}

Binding bind_workload(const OpSpec& op, std::size_t workload, Dtype dtype) {
  if (!op.program) return malformed(op);
  Binding binding = Binder(op).workload(workload, dtype);
  if (binding.outcome == Outcome::accepted) carry_symbols(op, op.program->rows[workload], binding);
  return binding;
}

std::int64_t tensor_bytes(const OpSpec& op, const Binding& binding) {
  std::int64_t total = 0;
  const auto add = [&](const TensorDesc& tensor) {
    if (__builtin_add_overflow(total, byte_count(tensor), &total))
      total = std::numeric_limits<std::int64_t>::max();
  };
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (!binding.written[i] || !op.inputs[i].write_only) add(binding.call.inputs[i]);
    if (binding.written[i]) add(binding.call.inputs[i]);
  }
  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    const std::optional<std::size_t> alias = op.program->tensors[op.inputs.size() + i].alias;
    if (!op.outputs[i].alias_of && !(alias && binding.written[*alias])) add(binding.outputs[i]);
  }
  return total;
}

}  // namespace poolcheck::spec
