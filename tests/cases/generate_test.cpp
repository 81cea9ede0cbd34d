#include "cases/generate.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <set>

#include "cases/nearby.hpp"
#include "cases/shrink.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"
#include "support/support.hpp"

namespace poolcheck::cases {
namespace {

const spec::SpecSet& specs() {
  static const spec::SpecSet loaded = spec::load(
      {test::source_dir() / "specs", test::source_dir() / "tests/faults/other_ops.yaml"});
  return loaded;
}

const spec::OpSpec& op_named(std::string_view name) {
  REQUIRE(specs().find(name) != nullptr);
  return *specs().find(name);
}

bool is_accepted(const spec::OpSpec& op, const Call& call) {
  return spec::bind(op, call).outcome == spec::Outcome::accepted;
}

template <class Test>
bool any_call(const std::vector<Case>& cases, const Test& test) {
  return std::ranges::any_of(cases, test, &Case::call);
}

bool is_strided(const Call& call) { return !call.inputs.front().strides.empty(); }
bool is_offset(const Call& call) { return call.inputs.front().storage_offset != 0; }
const Shape& shape_of(const Call& call) { return call.inputs.front().shape; }

}  // namespace

TEST_CASE("every op's quick set is legal, small, and covers its dtypes and declared shapes") {
  for (const spec::OpSpec& op : specs().ops) {
    INFO(op.name);
    const std::vector<Case> rows = declared(op, 0);
    const std::vector<Case> cases = generated(op, Depth::quick, 0);
    std::set<std::string> ids;
    std::set<std::string> calls;
    std::set<Dtype> dtypes;
    for (const Case& item : cases) {
      INFO(item.id);
      CHECK(ids.insert(item.id).second);
      CHECK((!item.workload && !item.huge && is_accepted(op, item.call)));
      calls.insert(describe(item.call));
      dtypes.insert(item.call.inputs.front().dtype);
    }
    CHECK(dtypes == std::set(op.inputs.front().dtypes.begin(), op.inputs.front().dtypes.end()));
    for (const Case& row : rows) {
      CHECK(std::ranges::any_of(cases, [&](const Case& item) {
        return item.call == row.call && item.fill != Fill::normal;
      }));
    }
    CHECK(cases.size() <= kMaxQuickCases);
    // Each new call may cost a built-in kernel a compilation. PoolNd is three ops in one.
    for (const Case& row : rows) calls.erase(describe(row.call));
    if (op.name.ends_with("FwdOp")) CHECK(calls.size() <= (op.name == "PoolNdFwdOp" ? 110 : 75));
  }
}

TEST_CASE("the seed picks the quick set's values, and neither its calls nor its ids") {
  const spec::OpSpec& op = op_named("AvgPool2dFwdOp");
  const auto first = generated(op, Depth::quick, 1);
  const auto other = generated(op, Depth::quick, 2);
  const auto thorough = generated(op, Depth::thorough, 1);
  REQUIRE(first.size() == other.size());
  REQUIRE(thorough.size() > 2 * first.size());
  std::set<std::uint64_t> seeds;
  for (std::size_t i = 0; i < first.size(); ++i) {
    CHECK((first[i].id == other[i].id && first[i].call == other[i].call));
    CHECK((first[i].id == thorough[i].id && first[i].seed == thorough[i].seed));
    seeds.insert({first[i].seed, other[i].seed});
  }
  CHECK(seeds.size() == 2 * first.size());
}

TEST_CASE("a run of one dtype keeps every recipe") {
  const auto labels = [](const std::vector<Case>& cases, bool only_float16) {
    std::set<std::string> found;
    for (const Case& item : cases) {
      if (!only_float16 || item.dtype == Dtype::float16) found.insert(item.label);
    }
    return found;
  };
  for (const char* name : {"MaxPool2dFwdOp", "LayerNorm"}) {
    const spec::OpSpec& op = op_named(name);
    std::set<std::string> recipes = labels(generated(op, Depth::quick, 0), false);
    // A workload keeps its own dtypes, and these recipes give each dtype one format.
    for (const spec::Workload& workload : op.workloads) recipes.erase(workload.label);
    std::erase_if(recipes, [](const std::string& label) {
      return label.starts_with("values-channels-last") ||
             label.starts_with("long-sum-channels-last");
    });
    const std::set<std::string> kept =
        labels(generated(op, Depth::quick, 0, {Dtype::float16}), true);
    for (const std::string& recipe : recipes) {
      INFO(name << " " << recipe);
      CHECK(kept.contains(recipe));
    }
  }
}

TEST_CASE("more recipes change no other case") {
  spec::OpSpec op = op_named("MaxPool2dFwdOp");
  const std::vector<Case> with_views = generated(op, Depth::quick, 0);
  op.check.any_strides = op.check.any_offset = false;
  const std::vector<Case> fewer = generated(op, Depth::quick, 0);
  REQUIRE(fewer.size() < with_views.size());
  for (const Case& item : fewer) {
    INFO(item.id);
    const auto same = std::ranges::find(with_views, item.id, &Case::id);
    REQUIRE(same != with_views.end());
    CHECK((same->call == item.call && same->seed == item.seed));
  }
}

TEST_CASE("a kernel gets only the layouts that its spec promises") {
  spec::OpSpec op = op_named("MaxPool2dFwdOp");
  CHECK(any_call(generated(op, Depth::quick, 0), is_offset));

  op.check = {};
  const auto in_two_formats = generated(op, Depth::thorough, 0);
  CHECK(any_call(in_two_formats, is_strided));
  CHECK_FALSE(any_call(in_two_formats, is_offset));
  CHECK_FALSE(any_call(in_two_formats, [](const Call& call) {
    return is_strided(call) && call.inputs[0].strides != channels_last_strides(shape_of(call));
  }));

  op = op_named("AddFwdOp");
  op.check = {};
  CHECK_FALSE(any_call(generated(op, Depth::thorough, 0), is_strided));
}

TEST_CASE("the thorough set has a few cases just past 2^31 elements") {
  for (const char* name : {"MaxPool1dFwdOp", "MaxPool2dIndicesFwdOp", "AvgPool3dFwdOp",
                           "UpsampleBilinear2dFwdOp", "EqFwdOp", "LayerNorm"}) {
    INFO(name);
    const spec::OpSpec& op = op_named(name);
    std::vector<Case> cases = generated(op, Depth::thorough, 0);
    std::erase_if(cases, [](const Case& item) { return !item.huge; });
    CHECK(cases.size() <= 7);
    bool huge_input = false;
    bool huge_output = false;
    for (const Case& item : cases) {
      const std::int64_t read = element_count(shape_of(item.call));
      const std::int64_t written = element_count(spec::bind(op, item.call).outputs.at(0).shape);
      CHECK(std::max(read, written) < 1.05 * kHugeElements);
      huge_input = huge_input || read > kHugeElements;
      huge_output = huge_output || written > kHugeElements;
    }
    CHECK((huge_input && huge_output));
  }
}

TEST_CASE("sizes that a spec ties together change together") {
  const auto cases = generated(op_named("LayerNorm"), Depth::quick, 0);
  CHECK(any_call(cases, [](const Call& call) {
    return describe(call).ends_with("[1025], normalized_shape=[1025], eps=1e-05");
  }));
  CHECK(any_call(cases, [](const Call& call) { return !call.inputs[2].present; }));
}

TEST_CASE("nearby calls fall on both sides of a spec's rules") {
  const spec::OpSpec& op = op_named("MaxPool1dFwdOp");
  std::set<std::string> legal;
  std::set<std::string> illegal;
  for (const Call& call : nearby_calls(op)) {
    if (shape_of(call) != Shape{1, 1, 5}) continue;
    const std::string text = describe(call);
    (is_accepted(op, call) ? legal : illegal).insert(text.substr(text.find("kernel_size")));
  }
  CHECK(legal.contains("kernel_size=3, stride=1, padding=1, dilation=2, ceil_mode=False"));
  CHECK(illegal.contains("kernel_size=3, stride=1, padding=2, dilation=2, ceil_mode=False"));
}

TEST_CASE("shrinking keeps what the failure needs, and nothing else") {
  const spec::OpSpec& op = op_named("MaxPool2dFwdOp");
  const Case large = declared(op, 0).back();
  int tries = 0;
  const Case small = shrink(op, large, [&](const Case& item) {
    ++tries;
    CHECK(is_accepted(op, item.call));
    const Shape& shape = shape_of(item.call);
    return is_strided(item.call) && shape.size() == 4 && shape[1] > 20 && shape[3] > 6;
  });
  CHECK(describe(small.call) ==
        "input bfloat16 [1, 21, 1, 7] strides [147, 1, 147, 21], kernel_size=1, stride=None, "
        "padding=0, dilation=1, ceil_mode=False");
  CHECK_FALSE(small.workload);
  CHECK(tries < kShrinkTries / 2);

  tries = 0;
  CHECK(shrink(op, large, [&](const Case&) { return ++tries < 0; }, 5).call == large.call);
  CHECK(tries == 5);
}

TEST_CASE("broadcast operands shrink together") {
  const spec::OpSpec& op = op_named("MulFwdOp");
  const Case small = shrink(op, declared(op, 0).back(), [](const Case& item) {
    return element_count(item.call.inputs[1].shape) >= 9;
  });
  CHECK(element_count(shape_of(small.call)) <= 9);
  CHECK(element_count(small.call.inputs[1].shape) == 9);
}

TEST_CASE("values that do not matter to a failure become 0") {
  Case item{.call = {"Op", {{"input", Dtype::int32, {64}}}}, .values = {{}}};
  for (std::int64_t value = 100; value < 164; ++value) item.values[0].push_back({value});
  const Literal culprit = item.values[0][41];
  Literal::List wanted(64, {std::int64_t{0}});
  wanted[41] = culprit;
  CHECK(simplify_values(item, [&](const Case& other) {
          return other.values[0][41] == culprit;
        }).values[0] == wanted);
}

}  // namespace poolcheck::cases
