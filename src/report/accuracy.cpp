#include "report/accuracy.hpp"

#include <algorithm>
#include <array>

#include "base/json.hpp"
#include "report/fields.hpp"

namespace poolcheck::report {
namespace {

constexpr auto kKinds = std::to_array<std::string_view>({"", "precision", "non-finite", "wrong"});

}  // namespace

std::string_view to_string(ErrorKind kind) { return kKinds.at(static_cast<std::size_t>(kind)); }

void to_json(Json& json, ErrorKind kind) { json = to_string(kind); }

void from_json(const Json& json, ErrorKind& kind) {
  const auto* found = std::ranges::find(kKinds, json.get<std::string>());
  if (found == kKinds.end()) throw std::invalid_argument("unknown error_kind " + dump(json));
  kind = static_cast<ErrorKind>(found - kKinds.begin());
}

static void to_json(Json& json, const Mismatch& mismatch) {
  json["index"] = mismatch.index;
  json["expected"] = mismatch.expected;
  json["actual"] = mismatch.actual;
  json["bound"] = Literal{mismatch.bound};
}

static void from_json(const Json& json, Mismatch& mismatch) {
  json.at("index").get_to(mismatch.index);
  json.at("expected").get_to(mismatch.expected);
  json.at("actual").get_to(mismatch.actual);
  const Json& bound = json.at("bound");
  mismatch.bound = bound.is_string() ? std::stod(bound.get<std::string>()) : bound.get<double>();
}

static void to_json(Json& json, const ErrorMap& map) {
  json = {{"rows", map.rows}, {"columns", map.columns}, {"percent_wrong", map.percent_wrong}};
}

static void from_json(const Json& json, ErrorMap& map) {
  json.at("rows").get_to(map.rows);
  json.at("columns").get_to(map.columns);
  json.at("percent_wrong").get_to(map.percent_wrong);
  if (map.rows < 0 || std::ssize(map.percent_wrong) != std::int64_t{map.rows} * map.columns) {
    throw std::invalid_argument("an error map does not have rows times columns cells");
  }
}

void to_json(Json& json, const OutputResult& output) {
  json = output.tensor;
  put_if_set(json, "wrong_elements", output.wrong_elements);
  put_if_set(json, "examples", output.examples);
  put_if_set(json, "values", output.values);
  put_if_set(json, "max_ulps", output.max_ulps);
  put_if_set(json, "relative_error", output.relative_error);
  put_if_set(json, "where", output.where);
  put_if_set(json, "error_map", output.map);
}

void from_json(const Json& json, OutputResult& output) {
  json.get_to(output.tensor);
  take(json, "wrong_elements", output.wrong_elements);
  take(json, "examples", output.examples);
  take(json, "values", output.values);
  take(json, "max_ulps", output.max_ulps);
  take(json, "relative_error", output.relative_error);
  take(json, "where", output.where);
  take(json, "error_map", output.map);
}

}  // namespace poolcheck::report
