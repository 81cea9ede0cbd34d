#include "ref/replay.hpp"

#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/lift_fresh_copy.h>
#include <c10/core/DefaultDtype.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "base/json.hpp"

namespace poolcheck::ref {
namespace {

using c10::TypeKind;

/// The tensors of one replay, by their numbers in the graph.
struct Frame {
  std::map<int, at::Tensor> tensors;
  at::Device device = at::kCPU;
};

c10::Scalar scalar_from(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  if (value.contains("float")) return std::stod(value["float"].get<std::string>());
  return c10::complex<double>(value.at("complex").at(0), value.at("complex").at(1));
}

at::ScalarType type_from(const Json& value) { return scalar_type(value.at("dtype").get<Dtype>()); }

at::ScalarType widened(at::ScalarType type) {
  return at::isFloatingType(type)  ? at::kDouble
         : at::isComplexType(type) ? at::kComplexDouble
                                   : type;
}

c10::IValue argument_from(const Json& value, c10::TypePtr type, const Frame& frame) {
  if (value.is_null()) return {};
  if (type->kind() == TypeKind::OptionalType) type = type->containedType(0);
  if (type->kind() == TypeKind::ListType) {
    c10::impl::GenericList list(type->containedType(0));
    for (const Json& item : value)
      list.push_back(argument_from(item, type->containedType(0), frame));
    return list;
  }
  if (value.is_string()) return value.get<std::string>();
  if (value.contains("tensor")) return frame.tensors.at(value["tensor"]);
  if (value.contains("dtype")) return widened(type_from(value));
  if (value.contains("device")) return frame.device;
  if (type->kind() == TypeKind::TensorType)
    return at::native::wrapped_scalar_tensor(scalar_from(value));
  if (type->kind() == TypeKind::FloatType) return scalar_from(value).toDouble();
  return scalar_from(value);
}

void note_uses(const Json& value, std::size_t node, std::map<int, std::size_t>& last_uses) {
  if (value.is_object() && value.contains("tensor")) {
    last_uses[value["tensor"]] = node;
  } else if (value.is_structured()) {
    for (const Json& item : value) note_uses(item, node, last_uses);
  }
}

class Graph {
 public:
  Graph(const spec::OpSpec& op, Json graph, Tensors constants)
      : graph_(std::move(graph)), constants_(std::move(constants)) {
    for (const auto* tensors : {&op.inputs, &op.outputs}) {
      for (const spec::TensorSpec& tensor : *tensors) {
        for (const Dtype dtype : tensor.dtypes) {
          if (tensors == &op.outputs || info(dtype).bytes == 2) own_dtypes_.insert(dtype);
        }
      }
    }
    const Json& nodes = graph_.at("nodes");
    for (std::size_t node = 0; node < nodes.size(); ++node)
      note_uses(nodes[node], node, last_uses_);
    note_uses(graph_.at("outputs"), nodes.size(), last_uses_);
  }

  [[nodiscard]] Tensors run(const Tensors& inputs) const {
    Frame frame;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      frame.tensors[static_cast<int>(i)] = inputs[i];
      if (inputs[i].defined()) frame.device = inputs[i].device();
    }
    const auto restore =
        c10::make_scope_exit([old = c10::get_default_dtype()] { c10::set_default_dtype(old); });
    c10::set_default_dtype(c10::scalarTypeToTypeMeta(at::kDouble));
    std::size_t position = 0;
    for (const Json& node : graph_.at("nodes")) {
      const Tensors results =
          node.contains("constant") ? Tensors{constant(node, frame)} : call(node, frame);
      for (std::size_t i = 0; i < results.size(); ++i)
        frame.tensors[node.at("first").get<int>() + static_cast<int>(i)] = results[i];
      ++position;
      std::erase_if(frame.tensors, [&](const auto& held) {
        const auto use = last_uses_.find(held.first);
        return use == last_uses_.end() || use->second < position;
      });
    }
    Tensors outputs;
    for (const Json& output : graph_.at("outputs"))
      outputs.push_back(output.is_null() ? at::Tensor() : frame.tensors.at(output.at("tensor")));
    return outputs;
  }

 private:
  [[nodiscard]] at::Tensor constant(const Json& node, const Frame& frame) const {
    const at::Tensor& given = constants_.at(node["constant"]);
    const at::Tensor own =
        given.to(frame.device, widened(given.scalar_type()), /*non_blocking=*/false, /*copy=*/true);
    // It came from steps that could not be recorded. This copy is judged as an op with hidden
    // steps.
    return node.value("computed", false) ? at::lift_fresh_copy(own) : own;
  }

  [[nodiscard]] Tensors call(const Json& node, const Frame& frame) const {
    const auto op = c10::Dispatcher::singleton().findSchema({node.at("op"), node.at("overload")});
    if (!op)
      throw Refused(fmt::format("poolcheck's LibTorch lacks {}, which the reference calls",
                                node["op"].get<std::string>()));
    const Json& given = node.at("arguments");
    c10::Stack stack;
    for (const c10::Argument& argument : op->schema().arguments()) {
      if (argument.type()->kind() == TypeKind::OptionalType && argument.name() == "device") {
        stack.emplace_back(frame.device);
      } else if (given.contains(argument.name())) {
        stack.push_back(argument_from(given[argument.name()], argument.type(), frame));
      } else {
        stack.push_back(argument.default_value().value_or(c10::IValue()));
      }
    }
    op->callBoxed(stack);
    Tensors results;
    for (const c10::IValue& result : stack) {
      if (result.isTensorList()) {
        std::ranges::move(result.toTensorVector(), std::back_inserter(results));
      } else {
        results.push_back(result.isTensor() ? result.toTensor() : at::Tensor());
      }
    }
    if (node.contains("cast")) {
      const Dtype dtype = node["cast"];
      const bool rounds = info(dtype).bytes < 4 && !own_dtypes_.contains(dtype);
      results.front() =
          rounds ? results.front().to(scalar_type(dtype)).to(at::kDouble) : results.front().clone();
    }
    return results;
  }

  Json graph_;
  Tensors constants_;
  std::set<Dtype> own_dtypes_;
  std::map<int, std::size_t> last_uses_;
};

}  // namespace

Trace replay_of(const spec::OpSpec& op, const Json& graph, const Tensors& constants) {
  return {[parsed = std::make_shared<const Graph>(op, graph, constants)](
              const Tensors& inputs, const Params&) { return parsed->run(inputs); },
          graph.at("most_elements")};
}

}  // namespace poolcheck::ref
