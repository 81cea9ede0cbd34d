#pragma once

// Results as a GPU would give them, made up for tests that have none.

#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "report/result.hpp"
#include "support/support.hpp"

namespace poolcheck::test {

inline auto has(const std::string& text) { return Catch::Matchers::ContainsSubstring(text); }

std::size_t occurrences(const std::string& text, const std::string& part);

report::Device test_gpu(const std::string& name = "Test GPU");

/// Gives the result a time, and counters that read these multiples of its prediction.
void measure(report::CaseResult& result, double us, double bytes = 1, double flops = 1);
void make_wrong(report::CaseResult& result);
void make_skipped(report::CaseResult& result, Code code);

/// A declared case that passed in `us`. Cases of one label have one shape.
report::CaseResult timed_case(const std::string& op, int workload, const std::string& label,
                              double us);
report::CaseResult generated_case(const std::string& op, const std::string& id);
/// On `test_gpu`, with the cases numbered.
report::Report run_of(std::vector<report::CaseResult> cases);

}  // namespace poolcheck::test
