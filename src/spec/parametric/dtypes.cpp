// A tensor's `dtype`: a name, a DType index, or an expression over indices and params.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "spec/dtype_rules.hpp"
#include "spec/parametric/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec::parametric {
namespace {

using expr::Value;

/// Bounds the assignments of indices and params that are tried for one expression.
constexpr int kMaxAssignments = 10000;

/// The values of a DType index or of a param that a dtype can depend on.
std::vector<Value> values_of(const Signature& signature, int slot) {
  const Program& program = signature.reader.program;
  std::vector<Value> values;
  if (const Index* index = signature.index(program.names[slot])) {
    for (const Dtype dtype : index->dtypes) values.emplace_back(std::string(info(dtype).name));
  } else if (slot >= program.first_param() && slot < program.first_symbol) {
    std::vector<Literal> candidates{{}, {true}, {false}};
    for (const DtypeInfo& dtype : all_dtypes()) candidates.push_back({std::string(dtype.name)});
    for (const Literal& candidate : candidates) {
      if (signature.reader.op.params[slot - program.first_param()].type.admits(candidate))
        values.emplace_back(candidate);
    }
  }
  return values;
}

/// Every dtype that the expression can give.
std::vector<Dtype> possible_dtypes(const Signature& signature, const Expression& dtype) {
  std::map<int, std::vector<Value>> choices;
  expr::walk(dtype.root, [&](const expr::Node& node) {
    if (node.kind == expr::Kind::name) choices.emplace(node.slot, values_of(signature, node.slot));
  });
  std::vector<Dtype> found;
  expr::Slots slots(signature.reader.program.names.size());
  expr::Budget budget;
  for (std::size_t assignment = 0; assignment < kMaxAssignments; ++assignment) {
    // Each name is one digit of the assignment's number.
    std::size_t rest = assignment;
    for (const auto& [slot, values] : choices) {
      if (values.empty()) return {};
      slots[slot] = values[rest % values.size()];
      rest /= values.size();
    }
    if (rest > 0) break;
    const std::optional<Dtype> one = evaluate_dtype(dtype, slots, budget);
    if (one && std::ranges::count(found, *one) == 0) found.push_back(*one);
  }
  return found;
}

void set_dtypes(Reader& reader, std::size_t tensor, const std::vector<Dtype>& dtypes) {
  tensor_at(reader.op, tensor).dtypes = dtypes;
  for (const Dtype dtype : dtypes) reader.program.tensors[tensor].dtype.push_back({.dtype = dtype});
}

/// The first required input with the index's dtype owns it; else the first tensor.
void choose_owner(Signature& signature, const std::string& name, Index& index) {
  const OpSpec& op = signature.reader.op;
  for (std::size_t i = 0; i < signature.tensors.size(); ++i) {
    const yaml::Node* dtype = signature.tensors[i]["dtype"];
    if (!dtype || dtype->text.value != name) continue;
    const bool required = i < op.inputs.size() && !op.inputs[i].optional;
    if (!index.owner || required) index.owner = i;
    if (required) break;
  }
  if (index.owner) signature.reader.program.dtype_indices.emplace_back(index.slot, *index.owner);
}

void read_computed(Signature& signature, std::size_t tensor, Expression dtype) {
  Reader& reader = signature.reader;
  TensorForm& form = reader.program.tensors[tensor];
  const std::string& text = dtype.text.value;
  if (dtype.root.kind == expr::Kind::name &&
      !reader.program.slot(text, 0, reader.program.end_of_symbols)) {
    return reader.report("invalid-dtype", dtype.location,
                         fmt::format("'{}' is not a dtype, a DType index or a param", text),
                         did_you_mean(text, reader.program.names, dtype_fix(text)));
  }
  if (!resolve_value(reader, dtype)) return;
  const std::vector<Dtype> dtypes = possible_dtypes(signature, dtype);
  if (dtypes.empty()) {
    return reader.report("invalid-dtype", dtype.location, fmt::format("`{}` gives no dtype", text),
                         "name a dtype, a DType index or a dtype param; list choices in 'forall'");
  }
  set_dtypes(reader, tensor, dtypes);
  if (tensor < reader.op.inputs.size())
    signature.add_rule(fmt::format("{}{}.dtype == ({})", signature.guard(tensor), form.name, text),
                       dtype.location);
  form.computed_dtype = std::move(dtype);
}

void read_dtype(Signature& signature, std::size_t tensor) {
  Reader& reader = signature.reader;
  TensorForm& form = reader.program.tensors[tensor];
  std::optional<Expression> dtype =
      reader.expression(signature.tensors[tensor]["dtype"], "'dtype'");
  if (!dtype) return;
  form.dtype_location = dtype->location;
  const Index* index = signature.index(dtype->text.value);
  if (index && index->owner) {
    set_dtypes(reader, tensor, index->dtypes);
    if (*index->owner != tensor)
      form.dtype = {{.kind = DtypeChoice::Kind::same_as, .tensor = *index->owner}};
    // The binder knows this already. The rule shows it to whoever explores the rules.
    if (*index->owner == tensor || tensor_at(reader.op, *index->owner).optional) {
      Expression* rule = signature.add_rule(
          fmt::format("{}{} == {}.dtype", signature.guard(tensor), dtype->text.value, form.name),
          dtype->location);
      if (rule) rule->is_definition = true;
    }
  } else if (const std::optional<Dtype> named = parse_dtype(dtype->text.value)) {
    set_dtypes(reader, tensor, {*named});
  } else {
    read_computed(signature, tensor, std::move(*dtype));
  }
}

void read_combos(Signature& signature, const yaml::Node& combos) {
  Reader& reader = signature.reader;
  std::vector<std::string> rows;
  for (const yaml::NodePtr& row : reader.items(&combos, "'dtype_combos'")) {
    std::vector<std::string> cells;
    for (const auto& [name, value] : reader.entries(row.get(), "a row of 'dtype_combos'")) {
      if (!reader.is_among(name, reader.program.names, "a DType index or a param")) continue;
      if (value->kind == yaml::Node::Kind::null) {
        cells.push_back(name.value + " is None");
      } else if (const Text* dtype = reader.text(value.get(), "a dtype");
                 dtype && reader.dtype(dtype->value, reader.at(*dtype))) {
        cells.push_back(fmt::format("{} == '{}'", name.value, dtype->value));
      }
    }
    if (!cells.empty()) rows.push_back(fmt::format("({})", fmt::join(cells, " and ")));
  }
  if (!rows.empty())
    signature.add_rule(fmt::format("{}", fmt::join(rows, " or ")), reader.at(combos));
}

/// The tensor whose dtype names a case: the first floating one that has an index, if there is one.
std::size_t find_carrier(const Reader& reader) {
  const auto rank = [&](std::size_t tensor) {
    const auto is_floating = [](Dtype dtype) { return info(dtype).kind >= DtypeKind::floating; };
    const TensorSpec& spec = tensor_at(reader.op, tensor);
    const bool owner = std::ranges::count(reader.program.dtype_indices, tensor,
                                          &std::pair<int, std::size_t>::second) > 0;
    return std::tuple(!spec.optional, owner, std::ranges::any_of(spec.dtypes, is_floating));
  };
  std::size_t best = 0;
  for (std::size_t i = 1; i < reader.program.tensors.size(); ++i) {
    if (rank(i) > rank(best)) best = i;
  }
  return best;
}

}  // namespace

bool read_dtypes(Signature& signature, const yaml::Node* combos) {
  Reader& reader = signature.reader;
  const int errors = reader.errors();
  for (auto& [name, index] : signature.indices) {
    if (index.kind == IndexKind::dtype) choose_owner(signature, name, index);
  }
  for (std::size_t i = 0; i < signature.tensors.size(); ++i) read_dtype(signature, i);
  if (combos) read_combos(signature, *combos);
  reader.program.carrier = find_carrier(reader);
  return reader.errors() == errors &&
         std::ranges::none_of(reader.program.tensors,
                              [](const TensorForm& form) { return form.dtype.empty(); });
}

}  // namespace poolcheck::spec::parametric
