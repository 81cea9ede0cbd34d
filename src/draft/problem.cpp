#include "draft/problem.hpp"

#include "base/json.hpp"

namespace poolcheck::draft {
namespace {

ops::Primitive primitive_of(const Json& json) {
  ops::Primitive call{.op = json.at("op"), .pointwise = json.at("pointwise")};
  for (const Json& item : json.at("operands")) {
    call.operands.push_back({item.at("name"), item.at("position"), item.at("shape").get<Shape>()});
    if (item.contains("input")) call.operands.back().input = item.at("input").get<std::size_t>();
  }
  for (const auto& [name, value] : json.at("options").items()) {
    call.options.push_back({name, value.get<Literal>()});
  }
  json.at("results").get_to(call.results);
  return call;
}

}  // namespace

void from_json(const Json& json, Problem& problem) {
  json.at("name").get_to(problem.name);
  json.at("symbol").get_to(problem.symbol);
  for (const Json& item : json.at("inputs")) {
    Problem::Input input{.offsets = item.value("offsets", ""),
                         .range = item.value("range", Shape{}),
                         .ends = item.value("ends", Shape{})};
    if (item.contains("shape")) input.shape = item.at("shape").get<std::vector<std::string>>();
    problem.inputs.push_back(std::move(input));
  }
  for (const Json& item : json.at("examples")) {
    problem.examples.push_back({item.at("call").get<Call>(), item.value("symbols", NamedSizes{})});
  }
  json.at("sizes").get_to(problem.sizes);
  json.at("rules").get_to(problem.rules);
  json.at("outputs").get_to(problem.outputs);
  json.at("fixed_params").get_to(problem.fixed_params);
  json.at("kernel_rules").get_to(problem.kernel_rules);
  for (const auto& [key, value] : json.at("check").items()) {
    if (key != "values" || !value.is_object()) {
      problem.check[key] = dump(value);
      continue;
    }
    for (const auto& [input, domain] : value.items()) problem.values[input] = dump(domain);
  }
  json.at("source").get_to(problem.source);
  json.at("inputs_symbol").get_to(problem.inputs_symbol);
  json.at("notes").get_to(problem.notes);
}

void from_json(const Json& json, Trace& trace) {
  if (json.contains("refusal")) {
    trace.refusal = json.at("refusal").get<std::string>();
    return;
  }
  json.at("outputs").get_to(trace.outputs);
  json.at("written").get_to(trace.written);
  for (const Json& step : json.at("steps")) trace.steps.push_back(primitive_of(step));
}

void to_json(Json& json, const TraceRequest& request) {
  json = {{"call", request.call}, {"offsets", request.offsets}, {"real", request.real}};
}

}  // namespace poolcheck::draft
