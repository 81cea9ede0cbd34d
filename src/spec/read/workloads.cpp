#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "spec/read/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

constexpr std::string_view kShapeSuffix = "_shape";
/// TileOPs' benchmarks read these. They repeat `dtypes`, or have no bearing on the call.
constexpr auto kBenchmarkKeys =
    std::to_array<std::string_view>({"dtype", "in_dtype", "out_dtype", "bench_skip_reason"});

class RowReader {
 public:
  RowReader(Reader& reader, const yaml::Node& node, Workload& workload, Row& row)
      : reader_(reader), op_(reader.op), node_(node), workload_(workload), row_(row) {}

  void read() {
    const int errors = reader_.errors();
    std::vector<const yaml::Entry*> unknown;
    const yaml::Node* keys = reader_.check_size(node_, "the workload") ? &node_ : nullptr;
    for (const yaml::Entry& entry : reader_.entries(keys, "a workload")) {
      if (!read_key(entry.key.value, entry)) unknown.push_back(&entry);
    }
    if (!unknown.empty()) apply_conventions(reader_, node_, row_, used_keys_);
    std::erase_if(unknown,
                  [&](const yaml::Entry* entry) { return used_keys_.contains(entry->key.value); });
    for (const yaml::Entry* entry : unknown) explain(*entry, unknown.size() == 1);
    if (reader_.errors() == errors) check_complete();
    row_.malformed = reader_.errors() > errors;
  }

 private:
  /// False for a key that the signature does not know.
  bool read_key(const std::string& key, const yaml::Entry& entry) {
    const yaml::Node& value = *entry.value;
    const Program& program = reader_.program;
    if (key == "label") {
      workload_.label = reader_.string(&value, "'label'");
    } else if (key == "dtypes") {
      read_dtypes(value);
    } else if (const std::optional<int> param = program.param_slot(key)) {
      read_param(op_.params[*param - program.first_param()], value);
    } else if (key == "memory_format") {
      workload_.channels_last =
          reader_
              .word(&value, "'memory_format'", {"contiguous", "channels_last", "channels_last_3d"})
              .starts_with("channels_last");
    } else if (const std::vector<int> tensors = tensors_shaped_by(key); !tensors.empty()) {
      if (value.kind == yaml::Node::Kind::null && tensor_at(op_, tensors[0]).optional) return true;
      const std::optional<Shape> shape = read_shape(value);
      for (const int tensor : tensors) {
        row_.shapes[tensor] = shape;
        row_.places.emplace_back(program.names[tensor], reader_.at(value));
      }
    } else if (const std::optional<int> symbol = symbol_for(key)) {
      if (const std::optional<std::int64_t> size = reader_.size(value))
        row_.symbols.emplace_back(*symbol, expr::Value(*size));
    } else if (!read_storage(key, value)) {
      return std::ranges::count(kBenchmarkKeys, key) > 0 &&
             (key != "dtype" || node_.find("dtypes"));
    }
    return true;
  }

  /// False unless the key is an input's name and `_strides`, `_offset` or `_dtype`.
  bool read_storage(std::string_view key, const yaml::Node& value) {
    const std::size_t cut = std::min(key.rfind('_'), key.size());
    const std::optional<int> input =
        reader_.program.slot(key.substr(0, cut), 0, static_cast<int>(op_.inputs.size()));
    if (!input) return false;
    Row::Storage& storage = row_.storage[*input];
    if (key.substr(cut) == "_strides") {
      storage.strides = read_shape(value);
    } else if (key.substr(cut) == "_offset") {
      storage.offset = reader_.size(value).value_or(0);
    } else if (key.substr(cut) == "_dtype") {
      if (const Text* name = reader_.text(&value, "a dtype"))
        storage.dtype = reader_.dtype(name->value, reader_.at(*name));
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] std::vector<int> tensors_shaped_by(std::string_view key) const {
    if (!key.ends_with(kShapeSuffix)) return {};
    key.remove_suffix(kShapeSuffix.size());
    if (const std::optional<int> tensor = reader_.program.tensor_slot(key)) return {*tensor};
    std::vector<int> both;
    for (const char* name : {"k", "v"}) {
      const std::optional<int> tensor = reader_.program.tensor_slot(name);
      if (key == "kv" && tensor) both.push_back(*tensor);
    }
    return both;
  }

  void read_dtypes(const yaml::Node& value) {
    if (value.kind == yaml::Node::Kind::sequence && value.items.empty()) {
      reader_.report("invalid-value", reader_.at(value),
                     "'dtypes' is empty, so the workload never runs", "list a dtype");
    }
    for (const yaml::NodePtr& item : reader_.items(&value, "'dtypes'")) {
      const Text* name = reader_.text(item.get(), "a dtype");
      const std::optional<Dtype> dtype =
          name ? reader_.dtype(name->value, reader_.at(*name)) : std::nullopt;
      if (!dtype) continue;
      if (std::ranges::count(workload_.dtypes, *dtype) > 0) {
        reader_.report("duplicate-workload", reader_.at(*name),
                       fmt::format("{} is listed twice", name->value), "remove one");
        continue;
      }
      workload_.dtypes.push_back(*dtype);
      row_.places.emplace_back(name->value, reader_.at(*name));
    }
  }

  void read_param(const ParamSpec& param, const yaml::Node& value) {
    std::optional<Literal> literal = reader_.param_value(param, value);
    if (!literal) return;
    workload_.params.push_back({param.name, std::move(*literal)});
    row_.places.emplace_back(param.name, reader_.at(value));
  }

  /// A list of sizes, or an expression over the row's other keys.
  std::optional<Shape> read_shape(const yaml::Node& value) {
    const std::string& text = value.text.value;
    const bool computed =
        text.find('[') != std::string::npos &&
        std::ranges::any_of(text, [](unsigned char c) { return std::isalpha(c) != 0; });
    if (!computed) return reader_.sizes(value);
    const std::optional<Expression> shape = reader_.expression(&value, "a shape");
    try {
      if (shape) return evaluate_in_row(reader_, node_, shape->root, used_keys_);
    } catch (const std::runtime_error& error) {
      reader_.report("invalid-value", shape->location,
                     fmt::format("the shape cannot be evaluated: {}", error.what()),
                     "write a list of sizes over the workload's keys, such as \"[m, k]\"");
    }
    return std::nullopt;
  }

  /// TileOPs' rows write the symbol `M` as `m`.
  [[nodiscard]] std::optional<int> symbol_for(const std::string& key) const {
    if (const std::optional<int> exact = reader_.program.symbol_slot(key)) return exact;
    if (key.size() != 1) return std::nullopt;
    const std::string upper(1, static_cast<char>(std::toupper(static_cast<unsigned char>(key[0]))));
    const yaml::Node* value = node_.find(key);
    return node_.find(upper) || value->kind != yaml::Node::Kind::scalar
               ? std::nullopt
               : reader_.program.symbol_slot(upper);
  }

  /// The keys that the row could have and does not.
  [[nodiscard]] std::vector<std::string> absent_keys(bool only_required) const {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < op_.inputs.size(); ++i) {
      if (!row_.shapes[i] && !(only_required && op_.inputs[i].optional))
        names.push_back(op_.inputs[i].name + "_shape");
    }
    for (const ParamSpec& param : op_.params) {
      if (!only_required || !param.default_value) names.push_back(param.name);
    }
    for (const keys::Key& key : keys::kWorkload) {
      if (!only_required || key.required) names.emplace_back(key.name);
    }
    std::erase_if(names, [&](const std::string& name) { return node_.find(name) != nullptr; });
    return names;
  }

  /// Tells a mistaken key from one of a family's own.
  void explain(const yaml::Entry& entry, bool alone) {
    const std::string& key = entry.key.value;
    const std::vector<std::string> required = absent_keys(true);
    const bool sized = std::ranges::none_of(
        required, [](const std::string& name) { return name.ends_with(kShapeSuffix); });
    const bool shape = key.ends_with(kShapeSuffix);
    // Beside missing shapes a key is likely a family's own, so it takes a nearer miss to blame it.
    std::optional<std::string> meant =
        sized ? closest_key(key, absent_keys(false)) : closest(key, absent_keys(false));
    const bool for_a_shape =
        key.find("shape") != std::string::npos ||
        (reader_.program.tensor_slot(key) && entry.value->kind == yaml::Node::Kind::sequence);
    if (!meant && alone && required.size() == 1 && (sized || for_a_shape)) meant = required[0];
    if (!meant && !shape && !sized) {
      row_.own_keys.push_back(key);
      return;
    }
    row_.stray_keys = true;
    const std::string message =
        shape || for_a_shape
            ? fmt::format("'{}' names no input or param of this op", key)
            : fmt::format("'{}' is not a param of this op, so it has no effect", key);
    const std::string fix = meant ? fmt::format("did you mean '{}'?", *meant)
                                  : fmt::format("remove it, or declare {} in the signature",
                                                shape ? "the input" : "the param");
    reader_.report("unknown-workload-key", reader_.at(entry.key), message, fix,
                   meant || shape ? Severity::error : Severity::warning);
  }

  void check_complete() {
    if (!node_.find("dtypes")) {
      reader_.report("missing-key", workload_.location, "the workload has no 'dtypes'",
                     "add one, such as 'dtypes: [float32]'");
    }
    for (const ParamSpec& param : op_.params) {
      // A family's own keys may stand in for it.
      if (param.default_value || node_.find(param.name) || !row_.own_keys.empty()) continue;
      reader_.report(
          "missing-param", workload_.location,
          fmt::format("the workload does not give '{}', which has no default", param.name),
          fmt::format("add '{}:' with a value of type {}", param.name, param.type.text));
    }
  }

  Reader& reader_;
  const OpSpec& op_;
  const yaml::Node& node_;
  Workload& workload_;
  Row& row_;
  std::set<std::string> used_keys_;  ///< Those that the row's shapes are computed from.
};

/// The tensor that the workloads' dtypes belong to: the first input with a choice that has one of
/// them; else, since no input has a choice, the first tensor that has the most of them.
std::size_t find_carrier(const OpSpec& op, const Program& program) {
  std::vector<std::size_t> fitting(program.tensors.size());
  for (const Workload& workload : op.workloads) {
    for (const Dtype dtype : workload.dtypes) {
      for (std::size_t i = 0; i < fitting.size(); ++i)
        fitting[i] += std::ranges::count(tensor_at(op, i).dtypes, dtype);
    }
  }
  std::optional<std::size_t> first_with_choice;
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    const auto sets_dtype = [&](const Row& row) { return row.storage[i].dtype.has_value(); };
    if (program.tensors[i].dtype.size() < 2 ||
        (!program.rows.empty() && std::ranges::all_of(program.rows, sets_dtype))) {
      continue;
    }
    if (fitting[i] > 0) return i;
    if (!first_with_choice) first_with_choice = i;
  }
  return first_with_choice.value_or(std::ranges::max_element(fitting) - fitting.begin());
}

}  // namespace

void read_workloads(Reader& reader, const yaml::Node* workloads) {
  Program& program = reader.program;
  for (const yaml::NodePtr& node : reader.items(workloads, "'workloads'")) {
    Workload workload{.label = fmt::format("workload-{}", program.rows.size()),
                      .location = reader.at(*node),
                      .channels_last = program.tensors[0].channels_last};
    Row row{.shapes = std::vector<std::optional<Shape>>(program.tensors.size()),
            .storage = std::vector<Row::Storage>(reader.op.inputs.size())};
    RowReader(reader, *node, workload, row).read();
    reader.op.workloads.push_back(std::move(workload));
    program.rows.push_back(std::move(row));
  }
  share_broadcast_shapes(reader);
  program.faulty_workloads = workloads && workloads->kind != yaml::Node::Kind::sequence;
  program.carrier = find_carrier(reader.op, program);
}

}  // namespace poolcheck::spec
