// Writes a sketch as a spec, and holds that spec against LibTorch.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "author/draft.hpp"
#include "author/draft/sketch.hpp"
#include "author/spec_check.hpp"
#include "draft/entry.hpp"
#include "ops/api_name.hpp"
#include "spec/load.hpp"
#include "spec/validate.hpp"

namespace poolcheck::author {
namespace {

using draft::quote;

class SketchWriter {
 public:
  explicit SketchWriter(const std::string& ref_api)
      : sketch_(sketch_of(ref_api)),
        form_(sketch_.form),
        entry_{.name = draft::op_name(ops::aten_name(ref_api)), .ref_api = ref_api} {
    const auto carrier =
        std::ranges::find(form_.inputs, std::optional<Dtype>(), &ops::Form::Input::dtype);
    carrier_ = (carrier == form_.inputs.end() ? form_.inputs.front() : *carrier).name;
  }

  draft::Entry entry() && {
    for (const auto& [name, value] : form_.definitions) {
      const bool conditional = value.find(" if ") != std::string::npos;
      entry_.rules.push_back({name + " == " + (conditional ? "(" + value + ")" : value)});
      entry_.vars.push_back({name + ": " + quote(value)});
    }
    for (const std::string& condition : form_.conditions) entry_.rules.push_back({condition});
    add_inputs();
    add_outputs();
    entry_.rules.front().guess = sketch_.guess;
    add_params();
    add_workload("small", 0);
    add_workload("large", 1);
    entry_.vars.push_back({"work: " + quote(form_.flops), form_.flops_guess});
    entry_.flops = {"work"};
    entry_.bytes = {fmt::to_string(fmt::join(bytes_, " + "))};
    for (const auto& [input, domain] : form_.values)
      entry_.values.push_back({fmt::format("{}: {}", input, domain)});
    for (const auto& [when, reason] : form_.left_out) {
      entry_.deliberate.push_back(
          {fmt::format("{{when: {}, reason: {}}}", quote(when), quote(reason))});
    }
    return std::move(entry_);
  }

 private:
  /// Counts a tensor's elements and bytes, and gives its `dtype` key.
  std::string add_tensor(const std::string& name, std::optional<Dtype> own,
                         const std::string& count) {
    entry_.vars.push_back({fmt::format("{}_count: {}", name, quote(count))});
    bytes_.push_back(
        fmt::format("{}_count * {}", name, own ? std::to_string(info(*own).bytes) : "elem_bytes"));
    if (own) return quote(info(*own).name);
    return quote(name == carrier_ ? draft::dtype_list(sketch_.dtypes, " | ")
                                  : "same_as(" + carrier_ + ")");
  }

  void add_inputs() {
    for (const auto& [name, examples, optional, dtype] : form_.inputs) {
      std::string count = fmt::format("product({}.shape)", name);
      if (optional) count = fmt::format("0 if {} is None else {}", name, count);
      if (name == form_.gathered) {
        count = fmt::format("min({}, product({}))", count, form_.output_shape);
        entry_.check.push_back(
            {fmt::format("bytes_reason: Only what is looked up in `{}` is read.", name)});
      }
      entry_.inputs.push_back(
          {fmt::format("{}: {{dtype: {}{}}}", name, add_tensor(name, dtype, count),
                       optional ? ", optional: true" : "")});
    }
  }

  void add_outputs() {
    for (const auto& [dtype, shape] : sketch_.outputs) {
      const std::string name =
          entry_.outputs.empty() ? "output" : fmt::format("output_{}", entry_.outputs.size() + 1);
      entry_.outputs.push_back({fmt::format("{}: {{dtype: {}}}", name,
                                            add_tensor(name, dtype, "product(" + shape + ")"))});
      entry_.rules.push_back({fmt::format("{}.shape == {}", name, shape)});
    }
  }

  void add_params() {
    for (const auto& [name, type, default_value, examples, kw_only] : form_.params) {
      entry_.params.push_back(
          {fmt::format("{}: {{type: {}{}{}}}", name, quote(type),
                       default_value ? ", default: " + draft::yaml_of(*default_value) : "",
                       kw_only ? ", kw_only: true" : "")});
    }
  }

  void add_workload(const std::string& label, std::size_t example) {
    std::vector<std::string> keys{"label: " + label};
    for (const ops::Form::Input& input : form_.inputs) {
      keys.push_back(fmt::format("{}_shape: {}", input.name, input.examples.at(example)));
    }
    for (const ops::Form::Parameter& param : form_.params) {
      if (param.examples)
        keys.push_back(param.name + ": " + draft::yaml_of(param.examples->at(example)));
    }
    entry_.workloads.push_back({fmt::format("{{{}, dtypes: [{}]}}", fmt::join(keys, ", "),
                                            draft::dtype_list(sketch_.dtypes, ", "))});
  }

  Sketch sketch_;
  const ops::Form& form_;
  draft::Entry entry_;
  std::string carrier_;  ///< The input whose dtype the others follow.
  std::vector<std::string> bytes_;
};

}  // namespace

std::string draft_spec(const std::string& ref_api) {
  draft::Entry entry = SketchWriter(ref_api).entry();
  const spec::SpecSet specs = spec::load_text("draft.yaml", draft::to_yaml(entry));
  std::vector<Diagnostic> findings = spec::validate(specs);
  if (findings.empty()) findings = check_against_reference(specs.ops.front());
  entry.notes = {
      "Drafted by `poolcheck init --ref-api`, and held against LibTorch on small calls."};
  for (const Diagnostic& found : findings) entry.notes.push_back("To correct: " + found.message);
  return draft::to_yaml(entry);
}

}  // namespace poolcheck::author
