// `init --from`, through the real program and a real Python.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/files.hpp"
#include "base/json.hpp"
#include "support/support.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string data(const std::string& name) { return source_dir() / "tests/author/data" / name; }

std::string succeeds(const std::vector<std::string>& arguments) {
  const ProgramResult result = run_poolcheck(arguments);
  INFO(result.out << result.err);
  REQUIRE(result.status == 0);
  return result.out;
}

TEST_CASE("a KernelBench problem becomes a spec that tells a right ModelNew from a wrong one") {
  const TempDir folder;
  const std::string spec = folder.path() / "spec.yaml";
  succeeds({"init", "--from", data("problem.py"), "--output", spec});
  CHECK_THAT(read_file(spec), ContainsSubstring("[batch, 2 * ((length + 1) // 2), 5]") &&
                                  ContainsSubstring("self_up_weight") &&
                                  !ContainsSubstring("`get_inputs`"));

  const Json predicted = Json::parse(succeeds({"roofline", spec, "--format", "json"}));
  CHECK(predicted.at("cases").at(0).at("predicted").at("flops").dump() ==
        run_program({POOLCHECK_PYTHON, data("problem.py")}).out);

  succeeds({"run", spec, "--kernel", data("solution.py"), "--cases", "declared"});
  const ProgramResult wrong =
      run_poolcheck({"run", spec, "--kernel", data("solution.py:WithoutShift"), "--cases",
                     "declared", "--no-shrink"});
  CHECK(wrong.status == 1);
  CHECK_THAT(wrong.out, ContainsSubstring("wrong-values"));
}

TEST_CASE("a draft says so if its problem prepares values that a solution may rely on") {
  const TempDir folder;
  const std::string file = folder.write("upper.py", R"(
import torch
class Model(torch.nn.Module):
    def forward(self, x): return x @ x
def get_inputs(): return [torch.rand(8, 8).triu()]
)");
  const std::string spec = folder.path() / "spec.yaml";
  succeeds({"init", "--from", file, "--output", spec});
  CHECK_THAT(read_file(spec), ContainsSubstring("though `get_inputs` uses triu."));
}

TEST_CASE("a definition becomes a spec, and its solution takes the outputs last") {
  const TempDir folder;
  const std::string spec = folder.path() / "spec.yaml";
  succeeds({"init", "--from", data("scaled_rows"), "--max-elements", "1000", "--output", spec});
  CHECK_THAT(read_file(spec), ContainsSubstring(R"(ids: {index: "rows"})") &&
                                  ContainsSubstring("rows >= 2") &&
                                  ContainsSubstring("table_shape: [125, 8]"));
  succeeds({"run", spec, "--kernel", data("scaled_rows/solution.py"), "--no-shrink"});
}

TEST_CASE("a drafted function passes validate --reference, and a wrong formula for it does not") {
  const TempDir folder;
  const std::string file = folder.write("project.py", R"(
import torch
def project(x, w, total):
    total += 1
    return x @ w.T
example_inputs = torch.ones(24, 96), torch.ones(40, 96), torch.ones(3)
)");
  const std::string spec = folder.path() / "right.yaml";
  succeeds({"init", "--from", file, "--output", spec});
  std::string text = read_file(spec);
  CHECK_THAT(text, ContainsSubstring(R"(shape: "[L]", mutated: true)"));
  const std::string formula = "2 * M * N * K";
  text.replace(text.find("flops: \"" + formula) + 8, formula.size(), "M * N * K");
  folder.write("wrong.yaml", text.replace(text.find("ProjectFwdOp"), 7, "Halved"));

  const Json report =
      Json::parse(succeeds({"validate", folder.path(), "--reference", "--format", "json"}));
  REQUIRE(report.at("diagnostics").size() == 1);
  CHECK(report["diagnostics"][0].at("op") == "HalvedFwdOp");
  CHECK(report["diagnostics"][0].at("message") ==
        "'flops' gives 92160 for workload 'example', where the products of the reference take "
        "184320");
}

TEST_CASE("a file that cannot be drafted gets its cause, and nothing is written") {
  const TempDir folder;
  const std::string spec = folder.path() / "spec.yaml";
  const auto error_of = [&](const std::string& name, std::string_view text) {
    const ProgramResult result =
        run_poolcheck({"init", "--from", folder.write(name, text), "--output", spec});
    CHECK(result.status == 2);
    CHECK(!std::filesystem::exists(spec));
    return result.err;
  };
  CHECK_THAT(error_of("bare.py", "def f(x): return x\n"), ContainsSubstring("no example inputs"));
  CHECK_THAT(error_of("cut.json", "{\n\"name\": }"), ContainsSubstring("cut.json:2:9"));
}

TEST_CASE("a FLOP formula of a product, a convolution or attention is held against a count") {
  const TempDir folder;
  for (const std::string name : {"linear", "conv1d", "scaled_dot_product_attention"}) {
    const std::string spec = folder.path() / (name + ".yaml");
    succeeds({"init", "--ref-api", "torch.nn.functional." + name, "--output", spec});
    std::string text = read_file(spec);
    CHECK_THAT(text, !ContainsSubstring("To correct"));
    const std::string right = "flops: \"work";
    folder.write(name + ".yaml", text.insert(text.find(right) + right.size(), " // 3"));
  }
  const Json report = Json::parse(
      run_poolcheck({"validate", folder.path(), "--reference", "--format", "json"}).out);
  REQUIRE(report.at("diagnostics").size() == 3);
  for (const Json& found : report.at("diagnostics")) CHECK(found.at("code") == "formula-mismatch");
}

TEST_CASE("drafts of an embedding and of cross-entropy keep their indices in range") {
  const TempDir folder;
  for (const std::string name : {"embedding", "cross_entropy"}) {
    const std::string spec = folder.path() / (name + ".yaml");
    succeeds({"init", "--ref-api", "torch.nn.functional." + name, "--output", spec});
    CHECK_THAT(read_file(spec), ContainsSubstring("{index: ") && !ContainsSubstring("To correct"));
  }
  succeeds(
      {"run", folder.path(), "--kernel", "torch", "--workload", "small", "--dtype", "float32"});
}

}  // namespace
}  // namespace poolcheck::test
