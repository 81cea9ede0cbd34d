// A row gives indices and params by name, `some` and `dtype_cases`.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "spec/dtype_rules.hpp"
#include "spec/parametric/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec::parametric {
namespace {

using expr::Value;

class ParametricRowReader {
 public:
  ParametricRowReader(Signature& signature, const yaml::Node& node)
      : signature_(signature), reader_(signature.reader), program_(reader_.program), node_(node) {
    workload.label = fmt::format("workload-{}", program_.rows.size());
    workload.location = reader_.at(node);
    row.shapes.resize(program_.tensors.size());
    row.storage.resize(reader_.op.inputs.size());
  }

  Workload workload;
  Row row;

  void read() {
    const int errors = reader_.errors();
    const yaml::Node* keys = reader_.check_size(node_, "the workload") ? &node_ : nullptr;
    for (const yaml::Entry& entry : reader_.entries(keys, "a workload")) read_key(entry);
    if (reader_.errors() == errors) complete_params();
    if (reader_.errors() == errors) read_dtype_cases();
    row.malformed = reader_.errors() > errors;
  }

 private:
  void read_key(const yaml::Entry& entry) {
    const std::string& key = entry.key.value;
    const yaml::Node& value = *entry.value;
    const Index* index = signature_.index(key);
    const std::optional<int> tensor = program_.tensor_slot(key);
    const std::optional<int> param = program_.param_slot(tensor ? scalar_name(key) : key);
    if (key == "label") {
      workload.label = reader_.string(&value, "'label'");
    } else if (key == "some") {
      read_some(value);
    } else if (param) {
      const ParamSpec& spec = reader_.op.params[*param - program_.first_param()];
      if (std::optional<Literal> literal = reader_.param_value(spec, value))
        workload.params.push_back({spec.name, std::move(*literal)});
      row.places.emplace_back(spec.name, reader_.at(value));
    } else if (index && index->kind != IndexKind::dtype) {
      if (std::optional<Value> held = read_index(index->kind, value))
        row.symbols.emplace_back(index->slot, std::move(*held));
      row.places.emplace_back(key, reader_.at(value));
    } else if (key != "dtype_cases" && key != "nightly" &&
               !(tensor && value.kind == yaml::Node::Kind::null)) {
      report_unknown(entry.key);
    }
  }

  void report_unknown(const Text& key) {
    std::vector<std::string> names(program_.names.begin() + program_.first_param(),
                                   program_.names.begin() + program_.end_of_indices);
    names.insert(names.end(), {"label", "some", "dtype_cases"});
    std::erase_if(names, [&](const std::string& name) { return node_.find(name) != nullptr; });
    const std::optional<std::string> meant = closest_key(key.value, names);
    std::string fix = meant ? fmt::format("did you mean '{}'?", *meant)
                            : "remove it, or declare it in 'forall' or 'params'";
    if (program_.symbol_slot(key.value)) fix = "remove it: the signature computes it";
    if (signature_.index(key.value) || key.value == "dtypes")
      fix = "give dtypes as in 'dtype_cases: [{T: float16}]'";
    reader_.report("unknown-workload-key", reader_.at(key),
                   fmt::format("'{}' is not a size or a param that a workload can give", key.value),
                   fix);
  }

  void read_some(const yaml::Node& value) {
    std::vector<std::string> optional;
    for (std::size_t i = 0; i < reader_.op.inputs.size(); ++i) {
      if (reader_.op.inputs[i].optional) optional.push_back(program_.names[i]);
    }
    for (const Text& name : reader_.texts(&value, "'some'")) {
      if (reader_.is_among(name, optional, "an optional input"))
        row.passed.push_back(*program_.tensor_slot(name.value));
    }
  }

  /// A list, or a call such as "repeat(512, 8)".
  std::optional<Value> read_sequence(const yaml::Node& value) {
    std::optional<Expression> call = reader_.expression(&value, "a list");
    if (!call || !resolve_value(reader_, *call)) return std::nullopt;
    try {
      const expr::Slots unset(program_.names.size());
      return Value::tuple_of(expr::evaluate(call->root, unset, signature_.budget).as_shape());
    } catch (const std::runtime_error& error) {
      reader_.report("invalid-value", call->location,
                     fmt::format("this gives no list of integers: {}", error.what()),
                     "write a list, or a call such as \"repeat(512, 8)\"");
    } catch (const expr::Unknown&) {
      reader_.report("invalid-value", call->location, "a workload's list cannot depend on a name",
                     "write the number");
    }
    return std::nullopt;
  }

  std::optional<Value> read_index(IndexKind kind, const yaml::Node& value) {
    if (kind == IndexKind::dim) {
      const std::optional<std::int64_t> size = reader_.size(value);
      return size ? std::optional(Value(*size)) : std::nullopt;
    }
    if (kind == IndexKind::sequence && value.kind == yaml::Node::Kind::scalar)
      return read_sequence(value);
    const std::optional<Shape> sizes = reader_.sizes(value);
    return sizes ? std::optional(Value::tuple_of(*sizes)) : std::nullopt;
  }

  void complete_params() {
    for (const ParamSpec& param : reader_.op.params) {
      if (param.default_value || node_.find(param.name)) continue;
      reader_.report(
          "missing-param", workload.location,
          fmt::format("the workload does not give '{}', which has no default", param.name),
          fmt::format("add '{}:' with a value of type {}", param.name, param.type.text));
    }
    for (const auto& [input, value] : signature_.scalar_defaults) {
      if (!node_.find(input) && std::ranges::count(row.passed, *program_.tensor_slot(input)) == 0)
        workload.params.push_back({scalar_name(input), value});
    }
  }

  void read_dtype_case(const yaml::Node& node) {
    std::vector<std::string> names;
    for (const auto& [name, index] : signature_.indices) {
      if (index.owner) names.push_back(name);
    }
    Combo& combo = row.dtype_cases.emplace_back();
    for (const auto& [name, value] : reader_.entries(&node, "an item of 'dtype_cases'")) {
      const Text* word = reader_.is_among(name, names, "a tensor's DType index")
                             ? reader_.text(value.get(), "a dtype")
                             : nullptr;
      const std::optional<Dtype> dtype =
          word ? reader_.dtype(word->value, reader_.at(*word)) : std::nullopt;
      if (!dtype) continue;
      combo.emplace_back(*signature_.index(name.value)->owner, *dtype);
      row.places.emplace_back(word->value, reader_.at(*word));
    }
  }

  void read_dtype_cases() {
    const int errors = reader_.errors();
    for (const yaml::NodePtr& item : reader_.items(node_.find("dtype_cases"), "'dtype_cases'"))
      read_dtype_case(*item);
    if (row.dtype_cases.empty()) row.dtype_cases.emplace_back();
    for (const auto& [slot, owner] : program_.dtype_indices) {
      const auto lacks = [tensor = owner](const Combo& combo) {
        return std::ranges::count(combo, tensor, &Combo::value_type::first) == 0;
      };
      const bool used =
          !tensor_at(reader_.op, owner).optional || std::ranges::count(row.passed, owner) > 0;
      if (reader_.errors() > errors || !used || std::ranges::none_of(row.dtype_cases, lacks))
        continue;
      reader_.report(
          "missing-key", workload.location,
          fmt::format("the workload's 'dtype_cases' do not give '{}'", program_.names[slot]),
          fmt::format("add it to each case, as in 'dtype_cases: [{{{}: {}}}]'",
                      program_.names[slot], info(tensor_at(reader_.op, owner).dtypes[0]).name));
    }
  }

  Signature& signature_;
  Reader& reader_;
  const Program& program_;
  const yaml::Node& node_;
};

/// The dtype that `tensor` has in one of a row's cases.
Dtype dtype_in(const Reader& reader, const Workload& workload, const Combo& combo,
               std::size_t tensor) {
  const auto given = std::ranges::find(combo, tensor, &Combo::value_type::first);
  if (given != combo.end()) return given->second;
  const Program& program = reader.program;
  const Dtype first = tensor_at(reader.op, tensor).dtypes[0];
  if (!program.tensors[tensor].computed_dtype) return first;
  expr::Slots slots(program.names.size());
  for (const ParamSpec& param : reader.op.params)
    slots[*program.param_slot(param.name)] = Value(param.default_value.value_or(Literal{}));
  for (const Param& param : workload.params)
    slots[*program.param_slot(param.name)] = Value(param.value);
  expr::Budget budget;
  return evaluate_dtype(*program.tensors[tensor].computed_dtype, slots, budget).value_or(first);
}

/// A workload's cases are told apart by one dtype: the carrier's, or else that of the first tensor
/// in which they all differ.
std::vector<Dtype> case_dtypes(const Reader& reader, const Workload& workload, const Row& row) {
  const auto dtypes_of = [&](std::size_t tensor) {
    std::vector<Dtype> dtypes;
    dtypes.reserve(row.dtype_cases.size());
    for (const Combo& combo : row.dtype_cases)
      dtypes.push_back(dtype_in(reader, workload, combo, tensor));
    return dtypes;
  };
  std::vector<std::size_t> tensors{reader.program.carrier};
  for (const auto& [slot, owner] : reader.program.dtype_indices) tensors.push_back(owner);
  for (const std::size_t tensor : tensors) {
    std::vector<Dtype> dtypes = dtypes_of(tensor);
    if (std::set(dtypes.begin(), dtypes.end()).size() == dtypes.size()) return dtypes;
  }
  return dtypes_of(reader.program.carrier);
}

}  // namespace

void read_rows(Signature& signature, const yaml::Node* rows) {
  Reader& reader = signature.reader;
  // A case whose dtype its row has already becomes a workload of its own, after the file's rows.
  std::vector<std::pair<Workload, Row>> further;
  for (const yaml::NodePtr& node : reader.items(rows, "'workloads'")) {
    ParametricRowReader one(signature, *node);
    one.read();
    const std::vector<Dtype> dtypes = case_dtypes(reader, one.workload, one.row);
    const std::vector<Combo> cases = std::exchange(one.row.dtype_cases, {});
    for (std::size_t i = 0; i < cases.size(); ++i) {
      if (std::ranges::count(one.workload.dtypes, dtypes[i]) == 0) {
        one.workload.dtypes.push_back(dtypes[i]);
        one.row.dtype_cases.push_back(cases[i]);
      } else if (!one.row.malformed) {
        auto& [workload, row] = further.emplace_back(one.workload, one.row);
        workload.dtypes = {dtypes[i]};
        row.dtype_cases = {cases[i]};
      }
    }
    reader.op.workloads.push_back(std::move(one.workload));
    reader.program.rows.push_back(std::move(one.row));
  }
  for (auto& [workload, row] : further) {
    reader.op.workloads.push_back(std::move(workload));
    reader.program.rows.push_back(std::move(row));
  }
  reader.program.faulty_workloads = rows && rows->kind != yaml::Node::Kind::sequence;
}

}  // namespace poolcheck::spec::parametric
