// What the generator reaches of ops that it knows by their rules alone.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <map>
#include <set>

#include "base/params.hpp"
#include "cases/coverage.hpp"
#include "cases/generate.hpp"
#include "cases/notes.hpp"
#include "cases/shrink.hpp"
#include "cases/solver/solver.hpp"
#include "spec/load.hpp"
#include "support/support.hpp"

namespace poolcheck::cases {
namespace {

const spec::SpecSet& explored() {
  static const spec::SpecSet specs =
      spec::load({test::source_dir() / "tests/cases/data/explored.yaml"});
  return specs;
}

const spec::OpSpec& explored_op(std::string_view name) {
  REQUIRE(explored().find(name) != nullptr);
  return *explored().find(name);
}

/// A generated case, with the values of its shape symbols.
struct Bound {
  Case item;
  spec::Binding binding;

  std::int64_t operator[](const std::string& name) const {
    const Literal* given = item.call.param(name);
    return *(given != nullptr ? *given : binding.symbols.at(name)).get<std::int64_t>();
  }
  [[nodiscard]] const TensorDesc& input(std::size_t index) const {
    return item.call.inputs.at(index);
  }
};

const std::vector<Bound>& cases_of(const std::string& name) {
  static std::map<std::string, std::vector<Bound>> by_op;
  std::vector<Bound>& all = by_op[name];
  if (!all.empty()) return all;
  for (Case& item : generated(explored_op(name), Depth::quick, 0)) {
    spec::Binding binding = spec::bind(explored_op(name), item.call);
    all.push_back({std::move(item), std::move(binding)});
  }
  return all;
}

template <class Test>
bool any_case(const std::string& name, const Test& test) {
  return std::ranges::any_of(cases_of(name), test);
}

Coverage coverage_for(const std::string& name) {
  return coverage_of(explored_op(name), generated(explored_op(name), Depth::quick, 0));
}

}  // namespace

TEST_CASE("explored cases are accepted, few and mostly small") {
  for (const spec::OpSpec& op : explored().ops) {
    INFO(op.name);
    std::size_t small = 0;
    for (const Bound& each : cases_of(op.name)) {
      CHECK(each.binding.outcome == spec::Outcome::accepted);
      const auto is_small = [](const TensorDesc& input) {
        return element_count(input.shape) <= 50'000;
      };
      small += std::ranges::all_of(each.item.call.inputs, is_small) ? 1 : 0;
    }
    CHECK((cases_of(op.name).size() >= 40 && cases_of(op.name).size() <= kMaxQuickCases));
    CHECK(2 * small > cases_of(op.name).size());
  }
}

TEST_CASE("each size has several counts of each tile, with a remainder and without") {
  for (const char* size : {"M", "N", "K"}) {
    for (const std::int64_t tile : {16, 32, 64, 128, 256}) {
      for (std::int64_t count = 0; count <= 4; ++count) {
        INFO(size << ": " << count << " tiles of " << tile);
        CHECK(any_case("Gemm", [&](const Bound& at) {
          return at[size] / tile == count && at[size] % tile != 0;
        }));
      }
      CHECK(any_case("Gemm",
                     [&](const Bound& at) { return at[size] > tile && at[size] % tile == 0; }));
    }
    CHECK(any_case("Gemm", [&](const Bound& at) {
      return at[size] == 1 && at["M"] + at["N"] + at["K"] > 256;
    }));
    CHECK(any_case("Gemm", [&](const Bound& at) { return at[size] > 65535; }));
  }
  CHECK(any_case("Gemm", [](const Bound& at) { return at["M"] > 256 && at["N"] > 256; }));
  CHECK(any_case("Gemm", [](const Bound& at) { return at["M"] > 8L * 128 && at["N"] > 256; }));
}

TEST_CASE("an input keeps the layout that the workloads give it") {
  for (const Bound& at : cases_of("Gemm")) {
    INFO(at.item.id);
    CHECK((at.input(0).strides.empty() && at.input(1).strides == Shape{1, at["K"]}));
  }
}

TEST_CASE("an optional input comes and goes, in each of its dtypes") {
  for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16, Dtype::float32}) {
    CHECK(any_case("Gemm", [&](const Bound& at) {
      return at.input(2).present && at.input(2).dtype == dtype;
    }));
  }
  CHECK(any_case("Gemm", [](const Bound& at) { return at.input(2).present && at["N"] > 256; }));
  CHECK(any_case("Gemm", [](const Bound& at) { return !at.input(2).present && at["N"] > 256; }));
}

TEST_CASE("every branch that can be taken is, and coverage names the others") {
  CHECK(any_case("BlockScaled", [](const Bound& at) { return at["K"] == 4096; }));
  CHECK(any_case("BlockScaled",
                 [](const Bound& at) { return at["group"] == 32 && at.input(1).shape[1] > 1; }));
  std::set<std::string> unreached;
  for (const auto& branch : coverage_for("BlockScaled").unreached) unreached.insert(branch.text);
  CHECK(unreached == std::set<std::string>{"`K % group == 0` with a divisor of 1",
                                           "the arm `M == 7`", "`M < 100000` at its edge"});
  CHECK(coverage_for("Attention").unreached.empty());
}

TEST_CASE("attention's lengths, heads, window and mask vary against each other") {
  for (const std::int64_t ratio : {1, 2, 3, 7, 8}) {
    CHECK(any_case("Attention",
                   [&](const Bound& at) { return at["G"] > 1 && at["H"] == ratio * at["G"]; }));
  }
  const auto is_causal = [](const Bound& at) { return is_true(*at.item.call.param("causal")); };
  CHECK(any_case("Attention", [&](const Bound& at) {
    return is_causal(at) && at["Sq"] > 64 && at["Sq"] < at["Sk"];
  }));
  CHECK(any_case("Attention", [](const Bound& at) { return at["Sq"] > at["Sk"]; }));
  CHECK(any_case("Attention", [](const Bound& at) { return at["D"] == 64; }));
  for (const std::int64_t step : {-1, 0, 1}) {
    CHECK(any_case("Attention", [&](const Bound& at) { return at["window"] == at["Sk"] + step; }));
  }
  CHECK(any_case("Attention", [](const Bound& at) {
    return at.input(3).present && at.input(3).shape[1] < at["H"];
  }));
}

TEST_CASE("a ratio of heads is kept when the call is made smaller") {
  for (const std::int64_t ratio : {3, 7, 8, 16, 20}) {
    INFO(ratio);
    CHECK(any_case("SelfAttention",
                   [&](const Bound& at) { return at["G"] > 1 && at["H"] == ratio * at["G"]; }));
  }
  CHECK(any_case("SelfAttention", [](const Bound& at) { return at["S"] == 263; }));
  CHECK(any_case("AnyHead", [](const Bound& at) { return at["S"] == 256; }));
  CHECK_FALSE(any_case("SelfAttention", [](const Bound& at) { return at["G"] == 6400; }));
}

TEST_CASE("fills run on several groups of several channels, as the workloads have") {
  int fills = 0;
  for (const Bound& at : cases_of("GroupNorm")) {
    if (at.item.label != "values") continue;
    ++fills;
    CHECK((at["groups"] > 1 && at["C"] > at["groups"]));
  }
  CHECK(fills > 10);
}

TEST_CASE("a narrow head does not make a long attention look cheap") {
  std::int64_t scores = 0;
  for (const Bound& at : cases_of("AnyHead")) {
    if (!at.item.id.starts_with("workload")) scores += at["B"] * at["H"] * at["S"] * at["S"];
  }
  CHECK(scores < 16'000'000);
  CHECK(any_case("AnyHead", [](const Bound& at) { return at["S"] == 1031; }));
}

TEST_CASE("sizes for fast paths stay whole vectors when they are made smaller") {
  CHECK(any_case("AnyHead", [](const Bound& at) {
    return at.item.label == "lanes" && at["S"] == 64 && at["D"] == 32 && at["H"] % 2 == 0;
  }));
}

TEST_CASE("ties and lone NaNs lie in rows of several blocks") {
  for (const Fill fill : {Fill::ties, Fill::sparse}) {
    CHECK(any_case("GroupNorm",
                   [&](const Bound& at) { return at.item.fill == fill && at["L"] > 4096; }));
  }
}

TEST_CASE("a convolution's filters, groups, strides and bias vary") {
  std::set<std::int64_t> taps;
  for (const Bound& at : cases_of("Conv")) taps.insert(at["R"]);
  CHECK(taps.size() >= 6);
  CHECK(any_case("Conv", [](const Bound& at) {
    return at["groups"] > 1 && at["Cg"] > 1 && at.input(2).present;
  }));
  CHECK(any_case("Conv", [](const Bound& at) {
    return at["groups"] > 1 && at["Cg"] == 1 && at["F"] > at["C"];
  }));
  CHECK(any_case(
      "Conv", [](const Bound& at) { return *at.item.call.param("stride") == integers({2, 1}); }));
}

TEST_CASE("ranks vary where rules alone give the shapes") {
  std::set<std::size_t> ranks;
  for (const Bound& at : cases_of("NormBackward")) ranks.insert(at.input(2).shape.size());
  CHECK(ranks == std::set<std::size_t>{2, 3, 4, 5});
}

TEST_CASE("a rule that cannot be inverted is solved by trying likely values") {
  std::set<std::int64_t> lengths;
  for (const Bound& at : cases_of("Fourier")) lengths.insert(at["N"]);
  CHECK(lengths.size() >= 10);
}

TEST_CASE("shrinking follows sizes that a rule computes") {
  const spec::OpSpec& op = explored_op("Conv");
  Case large = declared(op, 0).back();
  large.call =
      Solver(op).solve(large.call, std::vector<Edit>{{Place::of_param(2), integer(4)}})->call;
  const Case small =
      shrink(op, large, [](const Case& item) { return *item.call.param("groups") == integer(4); });
  CHECK(small.call.inputs[0].shape == Shape{1, 4, 1, 1});
  CHECK(small.call.inputs[1].shape == Shape{4, 1, 1, 1});
}

TEST_CASE("each input has a layout of its own, and a written one never shares its elements") {
  for (std::size_t input = 0; input < 3; ++input) {
    CHECK(any_case("Route", [&](const Bound& at) {
      return !at.input(input).strides.empty() && at.input((input + 1) % 3).strides.empty() &&
             at.input((input + 2) % 3).strides.empty();
    }));
  }
  const auto expands = [](std::size_t input) {
    return any_case("Route", [&](const Bound& at) {
      return std::ranges::count(at.input(input).strides, 0) > 0;
    });
  };
  CHECK((!expands(0) && expands(1)));
}

TEST_CASE("waived cases carry their reason, and each waiver and guess is reported") {
  std::map<std::string, int> reasons;
  for (const Bound& at : cases_of("Route")) {
    INFO(at.item.id);
    ++reasons[at.item.waived];
    const bool must_be_waived = at["T"] > 2000 || at["T"] == 0 || at.item.fill == Fill::sparse;
    if (must_be_waived || !has_non_finite(at.item.fill))
      CHECK(at.item.waived.empty() != must_be_waived);
  }
  CHECK(reasons.size() == 4);
  const std::vector<Diagnostic> found = notes(explored_op("Route"));
  REQUIRE(found.size() == 4);
  CHECK(found[2].message.starts_with(
      "not promised: cases empty-* (The caller skips an empty batch.); this skips 1 of "));
  CHECK((found[3].code == "no-value-domain" && found[3].severity == Severity::warning));
  CHECK(found[3].fix.find("check.values") != std::string::npos);
}

}  // namespace poolcheck::cases
