#include "cases/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/json.hpp"

namespace poolcheck::cases {
namespace {

/// In the order of Fill.
constexpr std::array<std::string_view, 22> kFillNames = {
    "normal", "negative",  "lowest",     "ties",   "nans",   "specials", "ones",  "large",
    "wide",   "quotients", "neighbours", "mixed",  "offset", "tiny",     "steep", "exact",
    "zeros",  "scales",    "tails",      "sparse", "masked", "outlier"};

Json expectation_json(const Expectation& expect) {
  if (expect.error) return {{"error", *expect.error}};
  Json outputs = Json::array();
  for (const auto& output : expect.outputs) {
    outputs.push_back(
        {{"dtype", output.dtype}, {"shape", output.shape}, {"values", output.values}});
  }
  return {{"outputs", std::move(outputs)}};
}

Fill fill_from(const Json& json) {
  const auto fill = parse_fill(json.get<std::string>());
  if (!fill) throw std::invalid_argument("unknown fill " + dump(json));
  return *fill;
}

Expectation expectation_from(const Json& json) {
  if (json.contains("error")) return {.error = json.at("error").get<std::string>()};
  Expectation expect;
  for (const Json& output : json.at("outputs")) {
    expect.outputs.push_back({output.at("dtype").get<Dtype>(), output.at("shape").get<Shape>(),
                              output.at("values").get<Literal::List>()});
  }
  return expect;
}

}  // namespace

std::string_view to_string(Fill fill) { return kFillNames.at(static_cast<std::size_t>(fill)); }

std::optional<Fill> parse_fill(std::string_view name) {
  const auto* found = std::ranges::find(kFillNames, name);
  if (found == kFillNames.end()) return std::nullopt;
  return static_cast<Fill>(found - kFillNames.begin());
}

std::vector<Fill> all_fills() {
  std::vector<Fill> fills(kFillNames.size());
  std::ranges::transform(kFillNames, fills.begin(), [](auto name) { return *parse_fill(name); });
  return fills;
}

bool has_non_finite(Fill fill) {
  return fill == Fill::lowest || fill == Fill::nans || fill == Fill::specials ||
         fill == Fill::mixed || fill == Fill::sparse || fill == Fill::masked;
}

bool Case::is_literal(std::size_t input) const {
  if (input >= values.size()) return false;
  const TensorDesc& tensor = call.inputs.at(input);
  return !values[input].empty() || !tensor.present || element_count(tensor.shape) == 0;
}

bool Case::is_all_literal() const {
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    if (!is_literal(input)) return false;
  }
  return !values.empty();
}

std::string describe(const Call& call) {
  std::vector<std::string> parts;
  for (const TensorDesc& input : call.inputs) {
    if (!input.present) continue;
    std::string text =
        fmt::format("{} {} [{}]", input.name, info(input.dtype).name, fmt::join(input.shape, ", "));
    if (!input.strides.empty())
      text += fmt::format(" strides [{}]", fmt::join(input.strides, ", "));
    if (input.storage_offset != 0) text += fmt::format(" offset {}", input.storage_offset);
    parts.push_back(std::move(text));
  }
  for (const auto* named : {&call.params, &call.symbols}) {
    for (const Param& param : *named) parts.push_back(param.name + "=" + to_string(param.value));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

void to_json(Json& json, const Case& item) {
  json = {{"id", item.id},     {"label", item.label},          {"dtype", item.dtype},
          {"call", item.call}, {"fill", to_string(item.fill)}, {"seed", item.seed}};
  for (const Fill fill : item.fills) json["fills"].push_back(to_string(fill));
  if (item.workload) json["workload"] = *item.workload;
  if (!item.values.empty()) json["values"] = item.values;
  if (item.expect) json["expect"] = expectation_json(*item.expect);
  if (item.huge) json["huge"] = true;
}

void from_json(const Json& json, Case& item) {
  item = {};
  json.at("id").get_to(item.id);
  json.at("label").get_to(item.label);
  json.at("dtype").get_to(item.dtype);
  json.at("call").get_to(item.call);
  json.at("seed").get_to(item.seed);
  item.fill = fill_from(json.at("fill"));
  for (const Json& fill : json.value("fills", Json::array())) item.fills.push_back(fill_from(fill));
  if (json.contains("workload")) item.workload = json.at("workload").get<int>();
  if (json.contains("values")) json.at("values").get_to(item.values);
  if (json.contains("expect")) item.expect = expectation_from(json.at("expect"));
  item.huge = json.value("huge", false);
}

}  // namespace poolcheck::cases
