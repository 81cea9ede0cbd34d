#include "samples.hpp"

#include <fmt/format.h>

#include "base/files.hpp"

namespace poolcheck::test {

using report::CaseResult;

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

report::Device test_gpu(const std::string& name) {
  return {"cuda", name, {{"driver", "1.0"}}, cost::Ceilings{3e12, 5e13, 1e14, 1}};
}

void measure(CaseResult& result, double us, double bytes, double flops) {
  const Prediction& predicted = result.predicted.value();
  const std::int64_t output = byte_count(result.outputs.at(0).tensor);
  const auto times = [](double factor, std::int64_t count) {
    return static_cast<std::int64_t>(factor * static_cast<double>(count));
  };
  result.cost = {.time = {{us, us / 100, 21, 1}},
                 .baseline = {{2 * us, us / 100, 21, 1}},
                 .floor = {{0.9 * us, us / 100, 21, 1}}};
  result.cost.counters.traffic = {predicted.bytes - output, times(bytes, output)};
  const std::int64_t executed = times(flops, predicted.flops);
  result.cost.counters.arithmetic = {executed, 0, {{"compare", executed}}};
  result.assessment =
      cost::assess({predicted, output, 1, {{0.5, 2}}}, result.cost, test_gpu().ceilings);
}

void make_wrong(CaseResult& result) {
  result.status = Status::fail;
  result.code = Code::wrong_values;
  result.reason = "3 of 64 elements are wrong";
  result.outputs.at(0).wrong_elements = 3;
  result.outputs.at(0).examples = {{{0, 7}, {1.5}, {0.25}, 0.001}};
  result.cost = cost::not_measured("the case did not pass");
  result.assessment = {};
}

void make_skipped(CaseResult& result, Code code) {
  result.status = Status::skipped;
  result.code = code;
  result.reason = to_string(code);
}

CaseResult timed_case(const std::string& op, int workload, const std::string& label, double us) {
  const TensorDesc input{
      "input", Dtype::float16, {std::stoll(fingerprint(label).substr(13), nullptr, 16) + 1, 1024}};
  CaseResult result{.op = op,
                    .id = fmt::format("workload-{}-float16", workload),
                    .workload = workload,
                    .label = label,
                    .dtype = Dtype::float16,
                    .status = Status::pass,
                    .call = Call{op, {input}},
                    .outputs = {{{"output", input.dtype, input.shape}}},
                    .predicted = Prediction{element_count(input.shape), 2 * byte_count(input)}};
  measure(result, us);
  return result;
}

CaseResult generated_case(const std::string& op, const std::string& id) {
  return {.op = op,
          .id = id,
          .status = Status::pass,
          .outputs = {{{"output", Dtype::float32, {8, 8}}}}};
}

report::Report run_of(std::vector<CaseResult> cases) {
  int position = 0;
  for (CaseResult& result : cases) result.position = position++;
  return {.command = "run", .device = test_gpu(), .cases = std::move(cases)};
}

}  // namespace poolcheck::test
