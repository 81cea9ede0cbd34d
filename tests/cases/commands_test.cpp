// Calls that come from a row's own symbols, from flags, and from a family's domains, as `run` makes
// them.

#include "check/results.hpp"

namespace poolcheck::test {
namespace {

Words on_torch(const std::string& op) {
  return {source_dir() / "tests/cases/data/runnable.yaml", "--op", op, "--kernel", "torch"};
}

TEST_CASE("a workload that sets a shape symbol is run") {
  const Json cases = cases_of_run(on_torch("Flatten") + Words{"--cases", "declared"}, "cpu", 0);
  REQUIRE(column(cases, "status") == Words{"pass", "pass"});
  CHECK(cases[0].at("outputs").at(0).at("shape") == Json{12});
}

TEST_CASE(
    "the flag --shape moves the sizes that a workload ties to it, and is given once for an input") {
  const Words run = on_torch("Product") + Words{"--workload", "small", "--shape", "input=5,9"};
  const Json cases = cases_of_run(run, "cpu", 0);
  REQUIRE(column(cases, "status") == Words{"pass"});
  CHECK(cases[0].at("call").at("inputs").at(1).at("shape") == Json{9, 24});

  const ProgramResult twice = run_poolcheck(Words{"run"} + run + Words{"--shape", "input=6,9"});
  CHECK(twice.status == 2);
  CHECK_THAT(twice.err, ContainsSubstring("--shape gives 'input' twice"));
}

TEST_CASE("a matrix product that gives only NaN passes no case that has an output") {
  const TempDir folder;
  const std::string kernel =
      folder.write("nans.py",
                   "def run(input, mat2):\n    return input.new_full((len(input), mat2.shape[1]), "
                   "float('nan'))\n");
  const Json cases = cases_of_run({source_dir() / "tests/cases/data/runnable.yaml", "--op",
                                   "Product", "--kernel", kernel, "--no-shrink"},
                                  "cpu", 1);
  int hostile_on_declared = 0;
  for (const Json& row : cases) {
    const std::string id = row.at("id");
    INFO(id);
    CHECK((row.at("status") != "pass" || id.starts_with("empty-batch")));
    const bool is_refill = id.starts_with("workload-") && row.at("workload").is_null();
    hostile_on_declared += is_refill && row.at("code") == "wrong-values" ? 1 : 0;
  }
  CHECK(hostile_on_declared == 2);
}

TEST_CASE("ops that take indices or scan pass every case against themselves") {
  const Words more{"--op", "Cum*", "--op", "Logcumsumexp", "--no-shrink"};
  const auto ops = by_op(cases_of_run(on_torch("Scatter") + more, "cpu", 0));
  check_outcomes(ops, {{"Scatter", "pass"}, {"Cumprod", "pass"}, {"Logcumsumexp", "pass"}});
}

}  // namespace
}  // namespace poolcheck::test
