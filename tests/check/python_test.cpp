// Bringing a kernel or a reference as a Python function.

#include <fstream>
#include <map>

#include "check/results.hpp"

namespace poolcheck::test {
namespace {

TEST_CASE("one adapter serves several ops") {
  const auto ops =
      by_op(cases_of_run({source_dir() / "specs", "--op", "M??imumFwdOp", "--kernel",
                          example("adapter.py"), "--case", "values-*", "--case", "view-*"},
                         "cpu", 0));
  REQUIRE(ops.size() == 2);
  for (const auto& [op, cases] : ops) CHECK(outcomes(cases) == Codes{"pass"});
}

TEST_CASE("a Python reference serves an op that LibTorch lacks") {
  CHECK(outcomes(cases_of_run({example("swiglu.yaml")}, "cpu", 0)) == Codes{"pass"});
  const TempDir folder;
  const std::string other =
      folder.write("other.py", "def reglu(gate, up): return gate.relu() * up\n");
  CHECK(outcomes(cases_of_run(
            {example("swiglu.yaml"), "--reference", other + ":reglu", "--workload", "decode"},
            "cpu", 1)) == Codes{"wrong-values"});
}

TEST_CASE("a Python kernel gets the guards, on the tensors that it allocates too") {
  auto ops = by_op(cases_of_run({test_kernel("habits.yaml"), "--workload", "short"}, "cpu", 1));
  const std::map<std::string, std::string> expected{{"fills", "pass"},
                                                    {"chatters", "pass"},
                                                    {"declines", "unsupported"},
                                                    {"raises", "kernel-error"},
                                                    {"widens", "malformed-output"},
                                                    {"returns_nothing", "malformed-output"},
                                                    {"skips_the_last", "unwritten-output"},
                                                    {"overruns", "out-of-bounds-write"},
                                                    {"in_place", "input-modified"},
                                                    {"caches", "wrong-values"}};
  for (const auto& [op, code] : expected) {
    INFO(op);
    CHECK(outcomes(ops[op]) == Codes{code});
  }
  CHECK_THAT(first_reason(ops["raises"]), ContainsSubstring("AttributeError") &&
                                              ContainsSubstring("habits.py\", line") &&
                                              !ContainsSubstring("poolcheck_host"));
  CHECK_THAT(first_reason(ops["widens"]),
             ContainsSubstring("returned float64 [33] on cpu; the spec gives float32 [33] on cpu"));
  CHECK_THAT(first_reason(ops["caches"]), ContainsSubstring("is a result kept between calls?"));
}

TEST_CASE("a Python file that does not load, or lacks the function, says so") {
  const TempDir folder;
  const auto reason = [&](const std::string& text, int status) {
    return first_reason(cases_of_run(
        {example("softmax.yaml"), "--kernel", folder.write("kernel.py", text)}, "cpu", status));
  };
  CHECK_THAT(reason("def run(:\n", 1),
             ContainsSubstring("line 1") && ContainsSubstring("SyntaxError"));
  CHECK_THAT(reason("def main(): pass\n", 2), ContainsSubstring("has no function `run`"));
}

TEST_CASE("Ctrl-C in a Python kernel keeps the finished case, and ends Python and the worker") {
  const TempDir folder;
  const std::filesystem::path list = folder.path() / "processes";
  setenv("PROCESS_LIST", list.c_str(), /*overwrite=*/1);
  const Json cases = cases_of_run({test_kernel("habits.yaml"), "--op", "fills", "--kernel",
                                   test_kernel("habits.py:interrupts")},
                                  "cpu", 130);
  CHECK(column(cases, "status") == Words{"pass"});
  std::string python;
  std::string worker;
  REQUIRE((std::ifstream(list) >> python >> worker));
  CHECK_FALSE(std::filesystem::exists("/proc/" + python));
  CHECK_FALSE(std::filesystem::exists("/proc/" + worker));
}

TEST_CASE("for ops known by name alone, other arithmetic passes and a shortcut fails") {
  const auto run = [&](const std::string& kernel, int status) {
    return by_op(
        cases_of_run({test_kernel("aten.yaml"), "--kernel", test_kernel(kernel)}, "cpu", status));
  };
  const auto right = run("aten.py:right", 0);
  auto wrong = run("aten.py:wrong", 1);
  REQUIRE(right.size() == 12);
  for (const auto& [op, cases] : right) {
    INFO(op);
    CHECK(outcomes(cases) == Codes{"pass"});
    CHECK(outcomes(wrong[op]).contains("wrong-values"));
  }
}

}  // namespace
}  // namespace poolcheck::test
