#include "cases/case_file.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "support/support.hpp"

namespace poolcheck::cases {
namespace {

using Catch::Matchers::StartsWith;

constexpr std::string_view kClean = R"({
  "schema": 1,
  "id": "tie",
  "op": "MaximumFwdOp",
  "inputs": {
    "input": {"dtype":"float16","shape":[2,2],"strides":[1,2],"storage_offset":3,"values":["nan","-inf","-0.0",0.5]},
    "other": {"dtype":"int64","shape":[1],"values":[9007199254740993]}
  },
  "params": {"size":[3,null],"mode":"max","weight":1.0},
  "expect": {"outputs":[{"dtype":"bool","shape":[],"values":[true]}]}
}
)";

std::string edited(std::string_view from, std::string_view to) {
  std::string text(kClean);
  REQUIRE(text.find(from) != std::string::npos);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string rewritten(std::string_view text) {
  return format_case(parse_case_file(text, "c.json").at(0));
}

}  // namespace

TEST_CASE("a case file keeps every value, and is written as it was read") {
  const Case item = parse_case_file(kClean, "c.json").at(0);
  CHECK(describe(item.call) ==
        "input float16 [2, 2] strides [1, 2] offset 3, other int64 [1], size=[3, None], "
        "mode='max', weight=1.0");
  CHECK(std::isnan(*item.values[0][0].get<double>()));
  CHECK(std::signbit(*item.values[0][2].get<double>()));
  CHECK(*item.values[1][0].get<std::int64_t>() == (std::int64_t{1} << 53) + 1);
  CHECK(format_case(item) == kClean);
}

TEST_CASE("a case may give values for some inputs and draw the others") {
  const std::string text = R"({"op": "Op", "seed": 3, "inputs": {
    "table": {"dtype": "float32", "shape": [4, 2]},
    "index": {"dtype": "int64", "shape": [2], "values": [3, 0]},
    "scale": {"dtype": "float32", "shape": [2], "fill": "tiny"}}})";
  const Case first = parse_case_file(text, "mixed.json").at(0);
  Call reversed = first.call;
  std::ranges::reverse(reversed.inputs);
  const Case item =
      with_bound_call(parse_case_file(format_case(first), "again.json").at(0), reversed);
  CHECK((!item.is_literal(0) && item.is_literal(1) && !item.is_literal(2)));
  CHECK((item.fill_of(0) == Fill::tiny && item.fill_of(2) == Fill::normal && item.seed == 3));
  CHECK(item.values.at(1) == first.values.at(1));
}

TEST_CASE("a case too large to write out is saved with its fill and seed") {
  const Case large{.id = "large",
                   .call = {"Op", {{"input", Dtype::float16, {3, 683, 1024, 1025}}}},
                   .fill = Fill::nans,
                   .seed = 7};
  CHECK_FALSE(fits_literal(large));
  const test::TempDir folder;
  write_case_file(folder.path() / "new/large.json", large);
  const Case read = read_case_file(folder.path() / "new/large.json").at(0);
  CHECK(read.call == large.call);
  CHECK(read.fill == Fill::nans);
  CHECK(read.seed == 7);
  CHECK(read.huge);
}

TEST_CASE("a case file as people save it gives the clean file's case") {
  const std::string text = GENERATE(
      edited("\n", "\r\n"), edited("\n", ""), edited("  ", "\t"), edited("[2,2]", "[2.0, 2e0]"),
      edited("[true]", "[1]"), edited(R"("schema": 1)", R"("note": "größer")"),
      "\xEF\xBB\xBF" + std::string(kClean), "[" + std::string(kClean) + "]");
  CHECK(rewritten(text) == kClean);
}

TEST_CASE("a mistake in a case file is named, with its line and column") {
  const auto [from, to, message] = GENERATE(table<std::string, std::string, std::string>({
      {"\"params\"", "\"parms\"", R"(9:3: unknown key "parms"; a case has id, op, inputs, params)"},
      {"\"id\"", "\"op\"", R"(4:3: the key "op" is repeated)"},
      {"\"op\"", "\"note\"", R"(1:1: the key "op" is missing)"},
      {"\"schema\": 1", "\"schema\": 2", "2:3: a later poolcheck wrote this case"},
      {"\"schema\": 1", "\"fill\": \"nan\"", R"(2:3: unknown fill "nan"; there are normal,)"},
      {"\"values\"", "\"fill\": \"nans\", \"values\"",
       "6:82: an input has values or a fill, not both"},
      {"\"nan\"", "NaN", R"(6:92: JSON has no such number: write "nan")"},
      {"0.5]", "0.5,]", "6:116: not valid JSON: unexpected ']'"},
      {"0.5]", "70000]", "6:112: float16 cannot hold 70000"},
      {",0.5]", "]", "6:82: 3 values, but the shape [2, 2] has 4 elements"},
      {"float16", "half", R"(6:15: unknown dtype "half")"},
      {"[1,2]", "[1]", "6:47: 1 strides for 2 axes"},
      {"[1,2]", "[1,0]", "6:98: the strides store values 0 and 1 in one place, but they differ"},
      {"[2,2]", "[2,-2]", "6:44: expected a whole number from 0 to 2^40, not -2"},
      {"[2,2]", "[4000000000,4000000000]", "6:33: the shape has over 2^40 elements"},
      {"993]", "993.0]", "7:53: int64 cannot hold"},
      {"[9007199254740993]", "[[1]]", "7:43: values must be one flat list"},
      {"[3,null]", std::string(100000, '['), "9:35: nested over 16 deep"},
  }));
  CHECK_THROWS_WITH(rewritten(edited(from, to)), StartsWith("c.json:" + message));
}

TEST_CASE("a file that holds no case is refused") {
  using namespace std::string_literals;
  CHECK_THROWS_WITH(rewritten(""), StartsWith("c.json:1:1: not valid JSON"));
  CHECK_THROWS_WITH(rewritten("[]"), "c.json:1:1: the list holds no case");
  CHECK_THROWS_WITH(rewritten("\xFF\xFE[\0]\0"s),
                    "c.json:1:4: a zero byte: save the file as UTF-8, not UTF-16");
  const test::TempDir folder;
  const std::string path = folder.write("large.json", "");
  std::filesystem::resize_file(path, 65 << 20);
  CHECK_THROWS_WITH(read_case_file(path), StartsWith(path + ":1:1: the file is over 64 MiB"));
}

TEST_CASE("values follow their inputs into the spec's order") {
  const Case item = parse_case_file(kClean, "c.json").at(0);
  Call bound = item.call;
  std::swap(bound.inputs[0], bound.inputs[1]);
  CHECK(with_bound_call(item, bound).values[0] == item.values[1]);
  bound.inputs.push_back({.name = "mask"});
  CHECK_THROWS_AS(with_bound_call(item, bound), UsageError);
}

}  // namespace poolcheck::cases
