#include "samples.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "base/files.hpp"
#include "report/saved.hpp"
#include "report/verdict.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;
using report::CaseResult;

CaseResult passing(const spec::OpSpec& op, const cases::Case& item) {
  const spec::Binding binding = spec::bind(op, item.call);
  return {.op = op.name,
          .id = item.id,
          .workload = item.workload,
          .label = item.label,
          .dtype = item.dtype,
          .status = Status::pass,
          .call = item.call,
          .outputs = {{binding.outputs.at(0)}},
          .predicted = binding.predicted,
          .cost = cost::not_measured("not asked for")};
}

}  // namespace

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

Library::Library() {
  fs::copy(source_dir() / "tests/report/data/library", folder_.path(), fs::copy_options::recursive);
}

void Library::write(const std::string& name, const std::string& content) const {
  folder_.write(name, content);
}

void Library::edit(const std::string& name, const std::string& from, const std::string& to) const {
  std::string text = read_file(path(name));
  REQUIRE_THAT(text, has(from));
  write(name, text.replace(text.find(from), from.size(), to));
}

void Library::edit_spec(const std::string& from, const std::string& to) const {
  edit("specs/ops.yaml", from, to);
}

// It asserts nothing, since forked children call it.
void Library::record(const Recording& recording) const {
  const spec::SpecSet specs = spec::load({path("specs")});
  const spec::OpSpec& op = *specs.find(recording.op);
  evidence::Subject subject = recording.subject;
  if (subject.kernel.empty()) subject.kernel = op.check.kernel;
  evidence::Recorder recorder(path("reports"), recording.seed);
  recorder.begin(op, subject);
  for (const cases::Case& item : evidence::required_cases(op)) {
    if (!recording.only(item)) continue;
    CaseResult result = passing(op, item);
    if (item.workload && recording.measured) measure(result, 10);
    recording.alter(result);
    report::hold_to_spec(result, op.check, /*strict=*/false);
    recorder.add(item, result);
  }
  recorder.save(recording.device);
}

ProgramResult Library::gate(std::vector<std::string> options) const {
  options.insert(options.begin(), {"gate", path("specs"), "--reports", path("reports")});
  return run_poolcheck(options);
}

std::string Library::verdict(std::vector<std::string> options) const {
  const TempDir scratch;
  options.insert(options.end(), {"--output", scratch.path() / "gate.json"});
  const ProgramResult result = gate(options);
  if (!fs::exists(options.back())) return result.err;
  std::string text;
  for (const Diagnostic& found : report::read_report(options.back()).diagnostics) {
    if (!found.op.empty()) text += fmt::format("{}: {}; ", found.op, found.code);
  }
  return fmt::format("{}exit {}", text, result.status);
}

}  // namespace poolcheck::test
