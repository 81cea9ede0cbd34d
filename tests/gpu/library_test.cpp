// PyTorch's kernels, through the whole program. How fast they are is left to benchmarks.

#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "check/results.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::WithinRel;

Json run_library(const Words& more) {
  require_gpu();
  const Words all{source_dir() / "tests/gpu/library.yaml", "--cases", "declared", "--strict"};
  return cases_of_run(all + more, "cuda", 0);
}

TEST_CASE("cuBLAS is held against its own ceiling, with counters or without", "[gpu]") {
  for (const char* level : {"all", "time"}) {
    const Json cases = run_library(
        {"--op", "Gemm*", "--workload", "cube-4096", "--workload", "decode", "--measure", level});
    Words limits;
    for (const Json& row : cases) {
      INFO(dump(row));
      const Json& analysis = row.at("analysis");
      limits.push_back(analysis.at(analysis.at("bound") == "memory" ? "bound" : "arithmetic"));
      if (limits.back() != "memory") CHECK(analysis.at("roofline_efficiency") < 1);
    }
    CHECK(limits == Words{"tensor16", "tf32", "memory", "fp8"});
  }
}

TEST_CASE("a call of many launches counts the same inside and outside a graph", "[gpu]") {
  const Json cases = run_library({"--op", "EagerNorm*", "--workload", "prefill"});
  const Json& outside = cases.at(0).at("measured");
  const Json& inside = cases.at(1).at("measured");
  CHECK(inside.at("written_bytes").get<std::int64_t>() == outside.at("written_bytes"));
  CHECK(inside.at("flops").get<std::int64_t>() == outside.at("flops"));
  REQUIRE(outside.at("launches").size() >= 10);
  for (const char* key : {"time_us", "flops", "written_bytes"}) {
    double sum = 0;
    for (const Json& launch : outside.at("launches")) sum += launch.at(key).get<double>();
    CHECK_THAT(sum, WithinRel(outside.at(key).get<double>(), 0.01));
  }
}

TEST_CASE("a gather passes by the sectors that it must touch", "[gpu]") {
  const Json row = run_library({"--op", "Gather"}).at(0);
  CHECK(row.at("bytes_verdict") == "match");
  CHECK(row.at("measured").at("bytes") > 2 * row.at("predicted").at("bytes").get<std::int64_t>());
}

}  // namespace
}  // namespace poolcheck::test
