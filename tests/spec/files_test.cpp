// Files as people save them, and files past the limits.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "base/errors.hpp"
#include "spec/bind.hpp"
#include "spec/codes.hpp"
#include "spec/load.hpp"
#include "spec/samples.hpp"
#include "spec/validate.hpp"
#include "support/support.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string each_replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char c : text) result += c == from ? to : std::string_view(&c, 1);
  return result;
}

/// Of ASCII text.
std::string utf16(std::string_view text, bool little_endian) {
  std::string bytes = little_endian ? "\xFF\xFE" : "\xFE\xFF";
  for (const char c : text) bytes += little_endian ? std::string{c, '\0'} : std::string{'\0', c};
  return bytes;
}

/// The same characters in other bytes.
std::vector<std::string> encodings_of(const std::string& text) {
  const std::string crlf = each_replaced(text, '\n', "\r\n");
  return {crlf,
          each_replaced(text, '\n', "\r"),
          "\xEF\xBB\xBF" + crlf,
          utf16(crlf, true),
          utf16(text, false),
          text.substr(0, text.size() - 1),
          each_replaced(text, '\n', "  \n"),
          each_replaced(text, '\n', " # caf\xE9\n"),
          each_replaced(text, '"', "'")};
}

std::string fingerprint_of(std::string_view bytes) {
  return spec::load_text("pool.yaml", bytes).ops.at(0).fingerprint;
}

std::string repeated(std::string_view part, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += part;
  return text;
}

}  // namespace

TEST_CASE("however a spec is saved or spelt, it gives the same result and fingerprint") {
  const std::string rule = R"("0 <= padding <= kernel_size // 2")";
  std::vector<std::string> variants = encodings_of(pool());
  variants.insert(
      variants.end(),
      {"%YAML 1.2\n---\n" + pool() + "...\n", "---\n---\n" + pool() + "---\n",
       each_replaced(pool(), '\n', "\n\n# note\n"), "ops:\n " + each_replaced(pool(), '\n', "\n "),
       pool(rule, ">\n        0 <= padding\n        <= kernel_size // 2"),
       pool(rule, "|-\n        0<=padding<=kernel_size//2  # as ATen"),
       pool(rule, "0 <= padding <= kernel_size // 2"), pool(R"("[N, C, L_in]")", "[N, C, L_in]"),
       pool("default: null", "default: ~"), pool("default: null", "default: "),
       pool("[4, 8, 64]", "[+4, 0x8, 6_4,]"), pool("label: stem", "\"label\": !!str stem"),
       pool("{type: int, default: 0}", "\n        default: 0\n        type: int"),
       "x-int: &int {type: int, default: 9}\n" +
           pool("{type: int, default: 1}", "{<<: *int, default: 1}"),
       edited(pool("dtypes: [float16, f", "dtypes: [&half float16, f"), "[float16]", "[*half]"),
       pool("status: implemented", "status: spec-only"),
       pool("  roofline:", "  check: {kernel: torch, bytes_reason: a halo}\n  roofline:")});
  for (const std::string& bytes : variants) {
    INFO(bytes);
    const spec::SpecSet specs = spec::load_text("pool.yaml", bytes);
    REQUIRE(listed(spec::validate(specs)).empty());
    CHECK(spec::bind_workload(specs.ops.at(0), 1, Dtype::float16).predicted ==
          Prediction{.flops = 900, .bytes = 1788});
    // Recorded evidence holds fingerprints: a change to this value makes all of it stale.
    CHECK(specs.ops[0].fingerprint == "af1800ff780f1408");
  }
}

TEST_CASE("a change of meaning changes the fingerprint") {
  for (const std::string& changed :
       {pool("default: 0", "default: 1"), pool("L_out > 0", "L_out >= 0"), pool("99]", "98]"),
        pool("max_pool1d", "avg_pool1d"), pool("float16 | float32", "float16 | float64"),
        pool("* kernel_size\"", "* kernel_size * 2\""), pool("label: stem", "label: trunk"),
        pool("  roofline:", "  check: {tolerance: {rtol: 1e-2}}\n  roofline:")}) {
    INFO(changed);
    CHECK(fingerprint_of(changed) != fingerprint_of(pool()));
  }
}

TEST_CASE("a finding keeps its place in any encoding, and inside a folded string") {
  const std::string faulty = pool("<= padding", "<= pading");
  for (const std::string& bytes : encodings_of(faulty)) {
    CHECK(listed(findings(bytes)) == listed(findings(faulty)));
  }
  const std::string folded = pool(R"("L_out > 0")", ">\n        L_out > 0 and\n        Q > 0");
  CHECK(findings(folded).at(0).location == Location{"pool.yaml", 24, 9, 1});
  const std::string accented = pool("stem, input_shape: [2", "\xC3\xA9t\xC3\xA9, input_shape: [-2");
  CHECK(findings(accented).at(0).location == Location{"pool.yaml", 25, 34, 2});
}

TEST_CASE("scalars are read by YAML 1.2") {
  const auto default_of = [](std::string_view type, std::string_view value) {
    const std::string param =
        fmt::format("params:\n      n: {{type: {}, default: {}}}", type, value);
    return spec::load_text("pool.yaml", pool("params:", param))
        .ops.at(0)
        .params.at(0)
        .default_value;
  };
  CHECK(default_of("float", "1e-5") == Literal{1e-5});
  CHECK(default_of("float", "-.inf") == Literal{-HUGE_VAL});
  CHECK(default_of("str", "no") == Literal{"no"});
  CHECK(default_of("str", "3d-stem") == Literal{"3d-stem"});
  CHECK(default_of("str", "'0'") == Literal{"0"});
  CHECK(default_of("bool", "True") == Literal{true});
}

TEST_CASE("a folder gives its .yaml and .yml files once each, and an op may be in only one") {
  const TempDir folder;
  const std::string first = folder.write("a.yaml", pool());
  folder.write("deeper/b.yml", pool("MaxPool1d", "Other"));
  folder.write(".hidden/c.yaml", "[");
  folder.write("notes.txt", "[");
  const spec::SpecSet specs = spec::load({folder.path(), first});
  CHECK(specs.ops.size() == 2);
  CHECK_THAT(listed(specs.diagnostics), ContainsSubstring("note not-checked: this hidden file"));
  std::filesystem::remove_all(folder.path() / ".hidden");

  folder.write("copy.yaml", pool());
  CHECK(listed(spec::load({folder.path()}).diagnostics) ==
        "2:1 error duplicate-key: the op 'MaxPool1dFwdOp' is already defined at " + first +
            ":2 | remove or rename one of them");
  CHECK_THROWS_AS(spec::load({folder.path() / "absent.yaml"}), UsageError);
  CHECK_THROWS_AS(spec::load({TempDir().path()}), UsageError);
}

TEST_CASE("linked folders and upper-case endings are read, and `..` follows a link") {
  namespace fs = std::filesystem;
  const TempDir folder;
  folder.write("specs/a.YAML", pool("MaxPool1d", "Other"));
  folder.write("library/ops/b.yaml", pool("  family", "  check: {kernel: ../k.py}\n  family"));
  const fs::path kernel = folder.write("library/k.py", "");
  fs::create_directory_symlink("../library/ops", folder.path() / "specs/linked");
  fs::create_directory_symlink(".", folder.path() / "specs/loop");
  const spec::SpecSet specs = spec::load({folder.path() / "specs"});
  CHECK(listed(spec::validate(specs)).empty());
  REQUIRE(specs.ops.size() == 2);
  CHECK(specs.ops[1].check.kernel == fs::canonical(kernel).string());

  fs::remove_all(folder.path() / "library");
  CHECK_THROWS_WITH(spec::load({folder.path() / "specs"}), ContainsSubstring("specs/linked"));
}

TEST_CASE("another tool's hidden YAML file is a note, also where it is named") {
  const TempDir folder;
  const ProgramResult result =
      run_poolcheck({"validate", "--strict", folder.write("a.yaml", pool()),
                     folder.write(".yamllint.yaml", "rules: {}")});
  CHECK(result.status == 0);
  CHECK_THAT(result.out, ContainsSubstring("this hidden file was not read"));
}

TEST_CASE("with no ./specs, validate says that it read the installed specs") {
  const TempDir folder;
  const ProgramResult result = run_program(
      {"/bin/sh", "-c", "cd \"$1\" && exec \"$0\" validate", poolcheck_program(), folder.path()});
  CHECK(result.status == 0);
  CHECK_THAT(result.out, ContainsSubstring("there is no ./specs, so these are poolcheck's own"));
}

TEST_CASE("a number that could be read in two ways is never taken in silence") {
  const std::vector<std::tuple<const char*, const char*, const char*>> numbers{
      {"[4, 8, 64]", "[4, 8, 1,000]", "error invalid-value: '000' starts with 0"},
      {"[4, 8, 64]", "[4, 8, 010]", "error invalid-value: '010' starts with 0"},
      {"[4, 8, 64]", "[4, 8,640]", "warning ambiguous-number"},
      {"stride: 2", "stride: 02", "'02' starts with 0"},
      {"stride: 2", "stride: 2,5", "YAML ends the number at this comma"},
      {"L_out > 0", "L_out > 010", "an integer cannot start with 0"}};
  for (const auto& [from, to, message] : numbers)
    CHECK_THAT(listed(findings(pool(from, to))), ContainsSubstring(message));
  for (const char* plain : {"[4,8,640]", "[4, 8, 640]", "[4,800,640]"})
    CHECK(listed(findings(pool("[4, 8, 64]", plain))).empty());
  CHECK_THAT(listed(findings("```yaml\n" + pool() + "```\n")),
             ContainsSubstring("1:1 error yaml-syntax: this is a Markdown code fence"));
}

TEST_CASE("what is not a spec at all gets one message") {
  const std::vector<std::pair<std::string, const char*>> files{
      {"", "1:1 error no-ops"},
      {"# only a comment\n", "1:1 error no-ops"},
      {"- a\n- b\n", "1:1 error invalid-value"},
      {"name: demo\n", "1:1 error invalid-value"},
      {", a", "1:1 error yaml-syntax"},
      {std::string("\x7F"
                   "ELF\2\1\0",
                   7),
       "1:5 error yaml-syntax"},
      {utf16(pool(), true) + "x", "34:1 error yaml-syntax"},
      {pool("  family", "<<<<<<< HEAD\n  family"), "4:1 error yaml-syntax"},
      {pool("  family",
            "\xC2\xA0\xC2\xA0"
            "family"),
       "4:1 error yaml-syntax"}};
  for (const auto& [bytes, start] : files) {
    const std::vector<Diagnostic> found = findings(bytes);
    CHECK(found.size() == 1);
    CHECK_THAT(listed(found), Catch::Matchers::StartsWith(start));
  }
}

TEST_CASE("input past a limit gets one located error") {
  std::string laughs = "x-0: &a0 [lol, lol, lol, lol, lol, lol, lol, lol, lol]\n";
  for (int i = 1; i < 12; ++i) {
    laughs += fmt::format("x-{0}: &a{0} [{1}]\n", i, repeated(fmt::format("*a{}, ", i - 1), 9));
  }
  const std::string flops = "rows * windows * kernel_size";
  const std::vector<std::tuple<std::string, int, const char*>> files{
      {pool() + std::string(16 << 20, '#'), 1, "larger than 16 MiB"},
      {"a: " + repeated("[", 64) + repeated("]", 64), 1, "nests more than 64 deep"},
      {"a: " + repeated("[", 1'000'000), 1, "nests more than 64 deep"},
      {repeated("- ", 100'000), 1, "nests more than 64 deep"},
      {"a: [" + repeated("1,", 3'000'001), 1, "more than 3000000 values"},
      {laughs, 7, "aliases expand to more than 4 MiB"},
      {"a: &a {b: *a}", 1, "it never ends"},
      {pool("L_out > 0", repeated("L_out > 0 and ", 5000) + "True"), 7, "larger than 64 KiB"},
      {pool("L_out > 0", repeated("L_out > 0 and ", 1500) + "True"), 22, "longer than 16384 bytes"},
      {pool(flops, repeated("-", 201) + "rows"), 32, "nests more than 200 deep"},
      {pool("input.shape[2]", "sum(range(10**12))"), 29, "more than 4000000 steps"},
      {pool("L_out > 0", "all(i >= 0 for i in range(10**12))"), 22, "more than 4000000 steps"},
      {pool(flops, "rows ** 99"), 32, "does not fit in a 64-bit integer"},
      {pool("[4, 8, 64]", "[4, 8, 99999999999999999999]"), 24, "does not fit in 64 bits"},
      {pool("[4, 8, 64]", "[4000000000, 8000000000, 64]"), 8, "do not fit in a 64-bit integer"}};
  for (const auto& [bytes, line, message] : files) {
    const std::vector<Diagnostic> found = findings(bytes);
    INFO(message << "\n" << listed(found));
    REQUIRE(found.size() == 1);
    CHECK(found[0].code == "limit-exceeded");
    CHECK(found[0].location.line == line);
    CHECK_THAT(found[0].message, ContainsSubstring(message));
  }
}

TEST_CASE("any slip of the keyboard gives located findings with known codes") {
  std::mt19937 random(3);
  const std::string sound = pool();
  const std::string_view keys = " \n-:,[]{}()\"'*&!|>#.=0aN";
  int noticed = 0;
  for (int i = 0; i < 300; ++i) {
    std::string text = sound;
    const std::size_t at = random() % text.size();
    text.replace(at, random() % 4, 1, keys[random() % keys.size()]);
    INFO(text);
    const std::vector<Diagnostic> found = findings(text);
    noticed += !found.empty();
    for (const Diagnostic& finding : found) {
      REQUIRE(spec::find_code(finding.code) != nullptr);
      REQUIRE(finding.location.line > 0);
      REQUIRE(!finding.fix.empty());
    }
  }
  CHECK(noticed > 240);
}

}  // namespace poolcheck::test
