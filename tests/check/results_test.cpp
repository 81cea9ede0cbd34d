// What a kernel is held to: written inputs, prepared inputs, atomics, gradients and random masks.

#include "check/results.hpp"

namespace poolcheck::test {
namespace {

const Words kDeclared{"--cases", "declared"};

/// The names of a case's results that have wrong elements.
Words wrong_results(const Json& row) {
  Words names;
  for (const Json& output : row.at("outputs")) {
    if (output.value("wrong_elements", 0) > 0) names.push_back(output.at("name"));
  }
  return names;
}

void check_all_pass(const std::map<std::string, Json>& ops, std::size_t count) {
  REQUIRE(ops.size() == count);
  for (const auto& [op, cases] : ops) {
    std::size_t passed = 0;
    for (const Json& row : cases) {
      INFO(op << " " << row.at("id") << " " << row.at("reason"));
      CHECK((row.at("status") == "pass" || row.at("code") == "vacuous"));
      passed += row.at("status") == "pass" ? 1 : 0;
    }
    CHECK(passed > 10);
  }
}

TEST_CASE("each tensor is judged by itself: written, in place or absent") {
  auto ops = run_test_spec("tensors.yaml", kDeclared + Words{"--phase-times"}, 1);
  std::map<std::string, std::string> expected{{"overwrites_state", "wrong-values"},
                                              {"keeps_state", "wrong-values"},
                                              {"does_nothing", "wrong-values"},
                                              {"out_of_place", "malformed-output"},
                                              {"wrong_after_absent", "wrong-values"}};
  for (const auto& [op, cases] : ops) {
    if (op.starts_with("right")) expected[op] = "pass";
  }
  CHECK(expected.size() == 18);
  check_outcomes(ops, expected);
  CHECK(wrong_results(ops["overwrites_state"][0]) == Words{"state"});
  CHECK(wrong_results(ops["wrong_after_absent"][0]) == Words{"doubled"});
  CHECK_THAT(first_reason(ops["out_of_place"]), ContainsSubstring("`state` is an output in place"));
  for (const char* phase : {"draw", "reference", "kernel", "judge"}) {
    CHECK(ops["right_state"][0].at("phase_seconds").contains(phase));
  }
}

TEST_CASE(
    "check.inputs gives every call its inputs, and a mistake in it or the reference is named") {
  auto ops = run_test_spec("inputs.yaml", kDeclared, 1);
  check_outcomes(ops, {{"right", "pass"},
                       {"wrong", "wrong-values"},
                       {"caches", "wrong-values"},
                       {"returns_too_few", "reference-error"},
                       {"returns_int64", "reference-error"},
                       {"misspelt_inputs", "reference-error"},
                       {"misspelt_reference", "reference-error"},
                       {"refusing_reference", "reference-disagrees"},
                       {"only_nan", "pass"}});
  CHECK_THAT(
      first_reason(ops["returns_too_few"]),
      ContainsSubstring("must return every input (input, offsets, scale), and it returned 1"));
  CHECK_THAT(
      first_reason(ops["returns_int64"]),
      ContainsSubstring("returned int64 [9] for `offsets`, which in this call is int32 [9]"));
  CHECK_THAT(first_reason(ops["misspelt_inputs"]),
             ContainsSubstring("`check.inputs`") && ContainsSubstring("NameError"));
}

TEST_CASE(
    "a generated case is skipped if it is refused or vacuous, and not for a broken reference") {
  auto ops = run_test_spec(
      "inputs.yaml",
      {"--cases", "generated", "--op", "right", "--op", "*_reference", "--op", "only_nan"}, 1);
  check_all_pass({{"right", ops["right"]}}, 1);
  const auto statuses = [&](const std::string& op) {
    const Words all = column(ops[op], "status");
    return Codes(all.begin(), all.end());
  };
  CHECK(statuses("misspelt_reference") == Codes{"error"});
  CHECK(statuses("refusing_reference") == Codes{"skipped"});
  CHECK(statuses("only_nan") == Codes{"skipped"});
  CHECK(column(ops["only_nan"], "code") == Words(ops["only_nan"].size(), "vacuous"));
}

TEST_CASE("a failure on prepared inputs is shrunk and replayed on prepared inputs") {
  const TempDir failures;
  const Words spec{test_kernel("inputs.yaml"), "--device", "cpu"};
  const Json row = run_json(Words{"run"} + spec + kDeclared +
                                Words{"--op", "wrong", "--failures", failures.path()},
                            1)
                       .at("cases")
                       .at(0);
  const Words replay{"replay", row.at("replay_file"), "--specs", spec[0], "--device", "cpu"};
  CHECK(outcomes(run_json(replay, 1).at("cases")) == Codes{"wrong-values"});
  CHECK(outcomes(
            run_json(replay + Words{"--kernel", test_kernel("inputs.py:right")}, 0).at("cases")) ==
        Codes{"pass"});
}

TEST_CASE("sums in any order are held to the bound in every call, once the spec allows them") {
  auto ops = run_test_spec("atomics.yaml", kDeclared, 1);
  check_outcomes(ops, {{"shuffled", "pass"},
                       {"drops_a_part", "wrong-values"},
                       {"races_late", "wrong-values"},
                       {"wrong_at_first", "wrong-values"},
                       {"skips_a_row", "unwritten-output"},
                       {"undeclared", "nondeterministic"},
                       {"undeclared_and_wrong", "wrong-values"}});
  CHECK_THAT(first_reason(ops["races_late"]), ContainsSubstring("(on a repeat)"));
  CHECK_THAT(first_reason(ops["undeclared"]), ContainsSubstring("add `deterministic: false`"));
}

TEST_CASE("the flag --backward holds a kernel's gradients against autograd through the reference") {
  const Words forward_ops{"--op", "right*", "--op", "[ofn]*", "--op", "softmax"};
  auto ops = run_test_spec("gradients.yaml", kDeclared + forward_ops + Words{"--backward"}, 1);
  check_outcomes(ops, {{"right", "pass"},
                       {"right_when_ignored", "pass"},
                       {"right_eager", "pass"},
                       {"softmax", "pass"},
                       {"omits_a_term", "wrong-values"},
                       {"frozen_weight", "malformed-output"},
                       {"no_graph", "kernel-error"}});
  CHECK(column(ops["right"][0].at("outputs"), "name") ==
        Words{"y", "rstd", "grad_x", "grad_weight"});
  CHECK(wrong_results(ops["omits_a_term"][0]) == Words{"grad_x"});
  CHECK_THAT(first_reason(ops["frozen_weight"]), ContainsSubstring("rules: {grad_weight: ignore}"));
  CHECK_THAT(first_reason(ops["no_graph"]), ContainsSubstring("torch.autograd.Function"));

  const Json native = cases_of_run({example("softmax.yaml"), "--backward"}, "cpu", 2);
  CHECK_THAT(first_reason(native), ContainsSubstring("check.gradient_of: SoftmaxFwdOp"));
}

TEST_CASE("a backward op gets its saved tensors from a true forward pass") {
  auto ops = run_test_spec("gradients.yaml", kDeclared + Words{"--op", "saved_*"}, 1);
  check_outcomes(
      ops, {{"saved_right", "pass"}, {"saved_native", "pass"}, {"saved_wrong", "wrong-values"}});
  CHECK(wrong_results(ops["saved_wrong"][0]) == Words{"grad_x"});
}

TEST_CASE("right gradients and right masks raise no false alarm on generated cases") {
  check_all_pass(run_test_spec("gradients.yaml", {"--op", "right", "--backward"}, 0), 1);
  check_all_pass(
      run_test_spec("gradients.yaml", {"--op", "saved_right", "--op", "saved_native"}, 0), 2);
  check_all_pass(run_test_spec("dropout.yaml", {"--op", "right*"}, 0), 3);
}

TEST_CASE("dropout is held to its scale, its share, and a mask that only the seed decides") {
  auto ops = run_test_spec("dropout.yaml", kDeclared + Words{"--op", "[!r]*"}, 1);
  const std::map<std::string, std::string> findings{
      {"scale_is_off", "are neither 0 nor the input times 1 / (1 - p)"},
      {"share_is_off", "where 75.00% is expected"},
      {"same_in_each_row", "the elements kept"},
      {"same_in_each_block", "elements 65536 apart"},
      {"ignores_the_seed", "another seed did not give another mask"},
      {"never_repeats", "other bits on a repeat"},
      {"another_mask", "where the mask keeps them"}};
  CHECK(ops.size() == findings.size());
  for (const auto& [op, finding] : findings)
    CHECK_THAT(first_reason(ops[op]), ContainsSubstring(finding));
}

TEST_CASE("check.autotune chooses which configurations are checked") {
  auto ops = run_test_spec("tuned/spec.yaml", {}, 1);
  CHECK_FALSE(outcomes(ops["always"]).contains("wrong-values"));
  CHECK(ops["declared"][0].at("status") == "pass");
  CHECK(outcomes(ops["declared"]).contains("wrong-values"));
  CHECK(outcomes(ops["each_right"]) == outcomes(ops["always"]));
  CHECK_THAT(first_reason(ops["each_wrong"]), ContainsSubstring("with autotune configuration 2"));
}

}  // namespace
}  // namespace poolcheck::test
