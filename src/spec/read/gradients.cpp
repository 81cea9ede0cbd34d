// `check.gradient_of`, which ties one entry to another.

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "spec/read/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

std::vector<std::string> gradients_of(const std::vector<TensorSpec>& tensors) {
  std::vector<std::string> names = declared_names(tensors);
  for (std::string& name : names) name.insert(0, "grad_");
  return names;
}

void check_outputs(const OpSpec& backward, const OpSpec& forward, std::vector<Diagnostic>& found) {
  const std::vector<std::string> gradients = gradients_of(forward.inputs);
  for (const TensorSpec& output : backward.outputs) {
    if (std::ranges::count(gradients, output.name) > 0) continue;
    found.push_back(backward.diagnostic(
        "unbound-name", output.location,
        fmt::format("'{}' is not the gradient of an input of {}", output.name, forward.name),
        did_you_mean(output.name, gradients, "name it grad_<input>")));
  }
}

}  // namespace

void link_gradients(SpecSet& specs) {
  for (OpSpec& op : specs.ops) {
    const std::string& name = op.check.gradient_of;
    if (name.empty()) continue;
    const OpSpec* forward = specs.find(name);
    if (!forward || forward == &op) {
      std::vector<std::string> others = declared_names(specs.ops);
      std::erase(others, op.name);
      specs.diagnostics.push_back(
          op.diagnostic("unbound-name", op.check.locations.at("gradient_of"),
                        fmt::format("there is no other op '{}' in the specs that were read", name),
                        did_you_mean(name, others, "give the forward op's file too")));
      continue;
    }
    if (forward->program) check_outputs(op, *forward, specs.diagnostics);
    op.check.forward_reference = forward->check.reference;
    op.fingerprint = fingerprint(op.fingerprint + forward->fingerprint);
  }
}

}  // namespace poolcheck::spec
