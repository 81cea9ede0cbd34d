#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "cases/case_file.hpp"
#include "cases/located_json.hpp"

namespace poolcheck::cases {
namespace {

constexpr std::size_t kMaxFileMib = 64;
constexpr std::size_t kMaxRank = 16;
/// Beyond any machine's memory, and far enough below 2^63 that byte counts cannot overflow.
constexpr std::int64_t kMaxElements = std::int64_t{1} << 40;

std::string shown(const Json& json) { return fmt::format("{:.60}", dump(json)); }

/// The least magnitude that no longer rounds to a finite value.
double overflow_threshold(Dtype dtype) {
  switch (dtype) {
    case Dtype::float16:
      return 0x1.ffep15;
    case Dtype::bfloat16:
      return 0x1.ffp127;
    case Dtype::float32:
    case Dtype::complex64:
      return 0x1.ffffffp127;
    default:
      return std::numeric_limits<double>::infinity();
  }
}

/// Takes 3.0 as 3, up to where a double may already have lost digits.
std::optional<std::int64_t> whole_number(const Json& json) {
  if (json.is_number_float()) {
    const auto real = json.get<double>();
    if (real != std::trunc(real) || std::abs(real) >= 0x1p53) return std::nullopt;
  } else if (!json.is_number() ||
             (json.is_number_unsigned() && json.get<std::uint64_t>() >> 63 != 0)) {
    return std::nullopt;
  }
  return json.get<std::int64_t>();
}

std::optional<Literal> element(const Json& json, Dtype dtype) {
  const auto whole = whole_number(json);
  if (dtype == Dtype::boolean) {
    if (json.is_boolean()) return Literal{json.get<bool>()};
    if (whole == 0 || whole == 1) return Literal{whole == 1};
  } else if (info(dtype).kind == DtypeKind::integer) {
    const int bits = 8 * info(dtype).bytes;
    const bool fits = whole && (dtype == Dtype::uint8 ? *whole >> bits == 0
                                                      : *whole >> (bits - 1) == *whole >> 63);
    if (fits) return Literal{*whole};
  } else if (json.is_number()) {
    const auto real = json.get<double>();
    if (std::abs(real) < overflow_threshold(dtype)) return Literal{real};
  } else if (json.is_string()) {
    if (auto word = json.get<Literal>(); word.get<double>() != nullptr) return word;
  }
  return std::nullopt;
}

/// Where the element with this logical number is stored.
std::int64_t stored_at(const TensorDesc& tensor, std::int64_t number) {
  std::int64_t offset = 0;
  for (std::size_t axis = tensor.shape.size(); axis-- > 0;) {
    offset += number % tensor.shape[axis] * tensor.strides[axis];
    number /= tensor.shape[axis];
  }
  return offset;
}

class Reader {
 public:
  explicit Reader(const LocatedJson& file) : file_(file) {}

  std::vector<Case> cases() {
    const Json& root = file_.root();
    if (!root.is_array()) return {one_case(root, 1)};
    if (root.empty()) file_.fail(root, "the list holds no case");
    std::vector<Case> cases;
    for (const Json& json : root) cases.push_back(one_case(json, cases.size() + 1));
    return cases;
  }

 private:
  void check_object(const Json& json, std::string_view what) const {
    if (json.is_object()) return;
    file_.fail(json, fmt::format("{} must be an object, not {}", what, shown(json)));
  }

  void check_keys(const Json& json, std::string_view what,
                  std::initializer_list<std::string_view> known) const {
    check_object(json, what);
    for (const auto& [key, value] : json.items()) {
      if (std::ranges::find(known, key) != known.end()) continue;
      file_.fail(value, fmt::format("unknown key {}; {} has {}", shown(key), what,
                                    fmt::join(known, ", ")));
    }
  }

  const Json& member(const Json& json, const char* key) const {
    if (!json.contains(key)) file_.fail(json, fmt::format("the key \"{}\" is missing", key));
    return json.at(key);
  }

  std::string text(const Json& json) const {
    if (!json.is_string()) file_.fail(json, "expected a string, not " + shown(json));
    return json.get<std::string>();
  }

  const Json::array_t& list(const Json& json) const {
    if (!json.is_array()) file_.fail(json, "expected a list, not " + shown(json));
    return json.get_ref<const Json::array_t&>();
  }

  std::int64_t count(const Json& json) const {
    const auto whole = whole_number(json);
    if (!whole || *whole < 0 || *whole > kMaxElements) {
      file_.fail(json, "expected a whole number from 0 to 2^40, not " + shown(json));
    }
    return *whole;
  }

  Shape counts(const Json& json) const {
    if (list(json).size() > kMaxRank) file_.fail(json, fmt::format("over {} axes", kMaxRank));
    Shape counts;
    for (const Json& item : json) counts.push_back(count(item));
    return counts;
  }

  Shape shape(const Json& json) const {
    Shape sizes = counts(json);
    double elements = 1;
    for (const std::int64_t size : sizes) elements *= std::max<std::int64_t>(size, 1);
    if (elements > kMaxElements) file_.fail(json, "the shape has over 2^40 elements");
    return sizes;
  }

  Shape strides(const Json& json, const Shape& sizes) const {
    Shape strides = counts(json);
    if (strides.size() != sizes.size()) {
      file_.fail(json, fmt::format("{} strides for {} axes", strides.size(), sizes.size()));
    }
    double span = 0;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      span += static_cast<double>(strides[axis]) * std::max<std::int64_t>(sizes[axis] - 1, 0);
    }
    if (span > kMaxElements) file_.fail(json, "the strides span over 2^40 elements");
    return strides;
  }

  Dtype dtype(const Json& json) const {
    if (const auto parsed = parse_dtype(text(json))) return *parsed;
    file_.fail(json, fmt::format("unknown dtype {}; write it as a spec does, such as \"float16\"",
                                 shown(json)));
  }

  Literal::List values(const Json& json, Dtype type, const Shape& sizes) const {
    if (!list(json).empty() && json.front().is_array()) {
      file_.fail(json, "values must be one flat list, in logical order");
    }
    if (std::cmp_not_equal(json.size(), element_count(sizes))) {
      file_.fail(json, fmt::format("{} values, but the shape [{}] has {} elements", json.size(),
                                   fmt::join(sizes, ", "), element_count(sizes)));
    }
    Literal::List values;
    for (const Json& item : json) {
      auto value = element(item, type);
      if (!value) file_.fail(item, fmt::format("{} cannot hold {}", info(type).name, shown(item)));
      values.push_back(std::move(*value));
    }
    return values;
  }

  /// Strides may put two elements in one place, which can hold only one value.
  void check_shared_places(const Json& values, const TensorDesc& tensor) const {
    if (tensor.strides.empty()) return;
    std::unordered_map<std::int64_t, std::size_t> first_at;
    for (std::size_t number = 0; number < values.size(); ++number) {
      const auto first = first_at.emplace(stored_at(tensor, number), number).first->second;
      if (values[first] == values[number]) continue;
      file_.fail(values[number],
                 fmt::format("the strides store values {} and {} in one place, but they differ",
                             first, number));
    }
  }

  /// `drawn`: the case has a fill or a seed for the inputs without values.
  void add_input(Case& item, const std::string& name, const Json& json, bool drawn) const {
    check_keys(json, "an input", {"dtype", "shape", "values", "fill", "strides", "storage_offset"});
    TensorDesc tensor{name, dtype(member(json, "dtype")), shape(member(json, "shape"))};
    if (json.contains("strides")) tensor.strides = strides(json.at("strides"), tensor.shape);
    if (json.contains("storage_offset")) tensor.storage_offset = count(json.at("storage_offset"));
    if (json.contains("values") && json.contains("fill")) {
      file_.fail(json.at("fill"), "an input has values or a fill, not both");
    }
    item.fills.push_back(json.contains("fill") ? fill(json.at("fill")) : item.fill);
    item.values.emplace_back();
    if (json.contains("values") || (!drawn && !json.contains("fill"))) {
      item.values.back() = values(member(json, "values"), tensor.dtype, tensor.shape);
      check_shared_places(json.at("values"), tensor);
    }
    item.huge = item.huge || element_count(tensor.shape) > kHugeElements;
    item.call.inputs.push_back(std::move(tensor));
  }

  Literal param(const Json& json) const {
    if (json.is_array()) {
      Literal::List items;
      for (const Json& item : json) items.push_back(param(item));
      return {std::move(items)};
    }
    if (json.is_object() || (json.is_number_integer() && !whole_number(json))) {
      file_.fail(json, "a param cannot be " + shown(json));
    }
    return json.get<Literal>();
  }

  Fill fill(const Json& name) const {
    if (const auto known = parse_fill(text(name))) return *known;
    std::vector<std::string_view> names;
    for (const Fill known : all_fills()) names.push_back(to_string(known));
    file_.fail(name,
               fmt::format("unknown fill {}; there are {}", shown(name), fmt::join(names, ", ")));
  }

  std::uint64_t seed(const Json& json) const {
    if (!json.is_number_unsigned()) file_.fail(json, "a seed is a whole number, 0 or more");
    return json.get<std::uint64_t>();
  }

  void add_inputs(Case& item, const Json& json) const {
    if (json.contains("fill")) item.fill = fill(json.at("fill"));
    if (json.contains("seed")) item.seed = seed(json.at("seed"));
    check_object(member(json, "inputs"), "\"inputs\"");
    bool any_literal = false;
    for (const auto& [name, input] : json.at("inputs").items()) {
      if (input.is_null()) continue;
      add_input(item, name, input, json.contains("fill") || json.contains("seed"));
      any_literal = any_literal || input.contains("values");
    }
    if (!any_literal) item.values.clear();
    if (std::ranges::count(item.fills, item.fill) == std::ssize(item.fills)) item.fills.clear();
  }

  std::vector<Param> named_values(const Json& json, const char* key) const {
    std::vector<Param> named;
    if (!json.contains(key)) return named;
    check_object(json.at(key), shown(key));
    for (const auto& [name, value] : json.at(key).items()) named.push_back({name, param(value)});
    return named;
  }

  Expectation expectation(const Json& json) const {
    check_keys(json, "\"expect\"", {"outputs", "error"});
    if (json.size() != 1) file_.fail(json, R"("expect" needs either "outputs" or "error")");
    if (json.contains("error")) return {.error = text(json.at("error"))};
    Expectation expect;
    for (const Json& output : list(json.at("outputs"))) {
      check_keys(output, "an output", {"dtype", "shape", "values"});
      const Dtype type = dtype(member(output, "dtype"));
      const Shape sizes = shape(member(output, "shape"));
      expect.outputs.push_back({type, sizes, values(member(output, "values"), type, sizes)});
    }
    if (expect.outputs.empty()) file_.fail(json.at("outputs"), "the list holds no output");
    return expect;
  }

  Case one_case(const Json& json, std::size_t number) {
    if (json.contains("schema") && count(json.at("schema")) > kCaseSchema) {
      file_.fail(json.at("schema"), "a later poolcheck wrote this case; this one cannot read it");
    }
    check_keys(
        json, "a case",
        {"id", "op", "inputs", "params", "symbols", "expect", "fill", "seed", "note", "schema"});
    Case item;
    item.id = json.contains("id") ? text(json.at("id")) : fmt::format("case-{}", number);
    item.label = item.id;
    item.call.op = text(member(json, "op"));
    if (!ids_.emplace(item.call.op, item.id).second) {
      file_.fail(json, fmt::format("an earlier case of this op has the id {}", shown(item.id)));
    }
    add_inputs(item, json);
    if (!item.call.inputs.empty()) item.dtype = item.call.inputs.front().dtype;
    item.call.params = named_values(json, "params");
    item.call.symbols = named_values(json, "symbols");
    if (json.contains("expect")) item.expect = expectation(json.at("expect"));
    return item;
  }

  const LocatedJson& file_;
  std::set<std::pair<std::string, std::string>> ids_;
};

}  // namespace

std::vector<Case> parse_case_file(std::string_view text, const std::string& file_name) {
  const LocatedJson file(text, file_name);
  return Reader(file).cases();
}

std::vector<Case> read_case_file(const std::filesystem::path& path) {
  std::error_code unknown_size;
  if (file_size(path, unknown_size) > kMaxFileMib << 20 && !unknown_size) {
    throw UsageError(fmt::format("{}:1:1: the file is over {} MiB; split it, or give a \"fill\"",
                                 path.string(), kMaxFileMib));
  }
  return parse_case_file(read_file(path), path.string());
}

Case with_bound_call(Case item, const Call& bound) {
  std::vector<Literal::List> values;
  std::vector<Fill> fills;
  for (const TensorDesc& input : bound.inputs) {
    const auto given = std::ranges::find(item.call.inputs, input.name, &TensorDesc::name);
    const std::size_t index = given - item.call.inputs.begin();
    if (given == item.call.inputs.end() && input.present && item.is_all_literal()) {
      throw UsageError(fmt::format("case {} lacks the input '{}'", item.id, input.name));
    }
    values.push_back(index < item.values.size() ? item.values[index] : Literal::List());
    fills.push_back(item.fill_of(index));
  }
  if (!item.values.empty()) item.values = std::move(values);
  if (!item.fills.empty()) item.fills = std::move(fills);
  item.call = bound;
  return item;
}

}  // namespace poolcheck::cases
