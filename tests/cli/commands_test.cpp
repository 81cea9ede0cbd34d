#include <catch2/generators/catch_generators.hpp>

#include "base/files.hpp"
#include "cli/helpers.hpp"
#include "run/arguments.hpp"

namespace poolcheck::test {
namespace {

std::string own_specs() { return source_dir() / "specs"; }

/// negate.yaml with one more op, whose formula names what is not bound.
std::string with_broken_op(const TempDir& folder) {
  return folder.write("ops.yaml",
                      read_file(cli_data("negate.yaml")) +
                          "\nBroken:\n  <<: *negate\n  roofline: {flops: nowhere, bytes: '1'}\n");
}

TEST_CASE("wrong usage exits 2 with advice on stderr, and nothing on stdout") {
  const auto [arguments, advice] = GENERATE(table<Words, std::string>({
      {Words{}, "validate"},
      {{"valdate"}, "did you mean 'validate'?"},
      {{"--strict", "validate"}, "--strict needs a command before it"},
      {{"validate", "--strcit"}, "did you mean '--strict'?"},
      {{"validate", "--ignore", "unbound-nmae"}, "did you mean 'unbound-name'?"},
      {{"validate", "--format", "jsno"}, "did you mean 'json'?"},
      {{"validate", "/no/such.yaml"}, "/no/such.yaml"},
      {{"run", "--output", "/dev/null"}, "plain file"},
      {{"validate", "--format"}, "--format needs a value"},
      {{"run", "--reference", "a.py", "--reference", "b.py"}, "only once"},
      {{"replay", "a.json", "--kernel", "torch", "--kernel", "builtin"}, "only once"},
      {{"run", "--kernel", "torch", "--kernel", "builtin", "--record", "x"}, "one --kernel"},
      {{"run", "--backward", "--changed"}, "check.gradient_of"},
      {{"run", "--precision", "tf23"}, "did you mean 'tf32'?"},
      {{"run", "--jobs", "1000"}, "at most 256"},
      {{"run", "--sweep", "N=1,2", "--thorough"}, "name the calls"},
      {{"run", "--kernel", "tocrh"}, "there is no file tocrh"},
      {{"run", "--reference", "none.py:fn"}, "there is no file none.py;"},
      {{"run", "AddFwdOp"}, "write --op AddFwdOp"},
      {{"compare", "a.json", "b.json", "c.json"}, "'c.json' is one argument too many"},
      {{"run", "--op", "MaxPol2dFwdOp"}, "did you mean 'MaxPool2dFwdOp'?"},
      {{"run", "--op", "maxpool2d"}, "MaxPool2dFwdOp, MaxPool2dIndicesFwdOp"},
      {{"run", "--op", "MaxPool2dFwdOp", "--op", "Nothing*"}, "no op 'Nothing*'"},
      {{"run", "--op", "MaxPool2dFwdOp", "--workload", "resnet-stme"},
       "did you mean 'resnet-stem'?"},
      {{"roofline", "--dtype", "flaot16"}, "did you mean 'float16'?"},
      {{"roofline", "--op", "AdaptiveAvg*", "--workload", "spp-6x6", "--dtype", "bfloat16"},
       "together"},
      {{"roofline", "--profile", cli_data("negate.yaml")}, "it is not JSON"},
      {{"run", "--kernel", ""}, "--kernel is empty"},
      {{"run", "--device", "gpu"}, "auto, cpu, cuda"},
      {{"run", "--device", "cuda:0,0"}, "two workers on one GPU"},
      {{"run", "--shard", "0/2"}, "K from 1 to N"},
      {{"run", "--shard", "3/2"}, "K from 1 to N"},
      {{"run", "--timeout", "0"}, "above 0"},
      {{"run", "--seed", "-1"}, "whole number"},
      {{"run", "--require-counters", "--measure", "time"}, "--measure all"},
      {{"run", "--shape", "input=1,2"}, "name it with --op"},
      {{"run", "--op", "MaxPool2dFwdOp", "--shape", "1,2"}, "NAME=VALUE"},
      {{"run", "--op", "MaxPool2dFwdOp", "--shape", "input=1,-2"}, "give sizes"},
      {{"run", "--op", "MaxPool2dFwdOp", "--param", "kernelsize=3"}, "did you mean 'kernel_size'?"},
      {{"replay"}, "FILE is required"},
      {{"replay", "/no/such.json"}, "/no/such.json"},
      {{"gate", "--reports", cli_data("negate.yaml")}, "takes the folder"},
      {{"compare", "old.json"}, "NEW is required"},
      {{"init", "--op", "AddFwdOp", "--lang", "trtion"}, "did you mean 'triton'?"},
      {{"completion", "bash", "zsh"}, "too many"},
  }));
  CAPTURE(arguments);
  const ProgramResult result = run_poolcheck(arguments);
  CHECK(result.status == 2);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, ContainsSubstring(advice));
}

TEST_CASE("a command that was asked for JSON gives its refusal as JSON too") {
  const Words arguments = GENERATE(Words{"validate", "--strcit"}, Words{"gate", "/no/such.yaml"},
                                   Words{"report", "/no/such.json"}, Words{"list", "--op", "X"});
  const Json report = run_json(arguments, 2);
  CHECK(report["command"] == arguments.front());
  CHECK(column(report["diagnostics"], "code") == Words{"usage"});
}

TEST_CASE("a reader that leaves keeps the verdict, and a full disk is an error") {
  const std::string command = GENERATE("list", "validate", "completion bash");
  const auto status = [&](const std::string& script) {
    return run_program({"bash", "-c", script, build_dir() / "bin/poolcheck", command}).status;
  };
  CHECK(status(R"(exec > >(:); wait $!; "$0" $1)") == 0);
  CHECK(status(R"("$0" $1 >/dev/full)") == 2);
}

TEST_CASE("help and version go to stdout") {
  CHECK(run_poolcheck({"--version"}).out == "poolcheck " POOLCHECK_VERSION "\n");
  const ProgramResult help = run_poolcheck({"run", "--help"});
  CHECK(help.status == 0);
  CHECK_THAT(help.out, ContainsSubstring("--thorough"));
  CHECK(run_poolcheck({"help", "run"}).out == help.out);
}

TEST_CASE("the specs are those in ./specs, else the installed ones") {
  const TempDir folder;
  const auto ops_there = [&] {
    const Words list = {"env",  "-C",       folder.path(), build_dir() / "bin/poolcheck",
                        "list", "--format", "json"};
    return column(json_of(run_program(list), 0)["ops"], "op");
  };
  CHECK(ops_there() == column(run_json({"list", own_specs()}, 0)["ops"], "op"));
  folder.write("specs/negate.yaml", read_file(cli_data("negate.yaml")));
  CHECK(ops_there() == Words{"Negate", "NegateLater"});
}

TEST_CASE("a malformed spec exits 1, and its error is in the JSON") {
  const TempDir folder;
  const std::string spec = folder.write("bad.yaml", "Op:\n  signature: [1,\n");
  const std::string command = GENERATE("validate", "roofline", "run", "list");
  const Json report = run_json({command, spec, "--op", "Op"}, 1);
  CHECK(report["schema"] == 1);
  CHECK(report["passed"] == false);
  CHECK(column(report["diagnostics"], "file") == Words{spec});
}

TEST_CASE("beside a table of cases, a spec's error goes to stderr") {
  const TempDir folder;
  const std::string spec = folder.write("bad.yaml", "Op:\n  ref_api:\u00a0none\n  family: pool\n");
  const ProgramResult result = run_poolcheck({"roofline", spec, "--format", "csv"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, ContainsSubstring("bad.yaml:2:11: error: this is a no-break space"));
}

TEST_CASE("a no-break space in a comment is not blamed for another mistake") {
  const TempDir folder;
  const std::string spec = folder.write("bad.yaml", "# Note:\u00a0pasted\nOp: [1,\n");
  CHECK_THAT(run_poolcheck({"validate", spec}).out, ContainsSubstring("bracket is not closed"));
}

TEST_CASE("validate counts the selected ops' findings, less those ignored") {
  const TempDir folder;
  const std::string spec = with_broken_op(folder);
  CHECK(run_json({"validate", spec}, 1)["diagnostics"][0]["code"] == "unbound-name");
  CHECK(run_json({"validate", "--op", "Negate*", spec}, 0)["diagnostics"].empty());
  CHECK(run_poolcheck({"validate", "--ignore", "unbound-name", spec}).status == 0);
  CHECK_THAT(run_poolcheck({"validate", spec, "--format", "github"}).out,
             ContainsSubstring("::error file="));
}

TEST_CASE("validate points at an unbound shape symbol in a real manifest") {
  const auto history = tileops_dir() / "history";
  const auto validate = [&](const std::string& file, const Words& more = {}) {
    return run_poolcheck(Words{"validate", history / file, "--op", "AdaptiveAvgPool2dFwdOp"} +
                         more);
  };
  const ProgramResult result = validate("pool_3_unbound_names.yaml");
  CHECK(result.status == 1);
  CHECK_THAT(result.out, ContainsSubstring("unbound-name") && ContainsSubstring("H_in") &&
                             ContainsSubstring("^~~~"));
  CHECK(validate("pool_3_unbound_names.yaml", {"--bind-shape-symbols"}).status == 0);
  CHECK(validate("pool_4_merged_spec_only.yaml").status == 0);
}

TEST_CASE("roofline predicts the overlapping bins, and measures nothing") {
  const Json rows = run_json({"roofline", own_specs(), "--op", "AdaptiveAvgPool2dFwdOp",
                              "--workload", "nondiv-7x7", "--dtype", "bfloat16"},
                             0)["cases"];
  REQUIRE(rows.size() == 1);
  CHECK(rows[0]["predicted"] == Json{{"flops", 491904}, {"bytes", 815104}});
  CHECK(rows[0]["outputs"][0]["shape"] == Json{2, 64, 7, 7});
  CHECK(rows[0]["floor_us"].is_null());
}

TEST_CASE("one op's error does not hide the other ops' predictions") {
  const TempDir folder;
  const Json rows =
      run_json({"roofline", with_broken_op(folder), "--workload", "first"}, 1)["cases"];
  CHECK(column(rows, "status") == Words{"pass", "pass", "skipped"});
  CHECK(rows[0]["predicted"]["bytes"] == 88);
  CHECK(rows[2]["predicted"].is_null());
}

TEST_CASE("a saved profile turns bytes into a predicted time") {
  const TempDir folder;
  const std::string profile = folder.write(
      "gpu.json",
      R"({"schema": 1, "command": "doctor", "passed": true, "cases": [], "diagnostics": [],
      "device": {"kind": "cuda", "name": "Slow", "ceilings":
      {"bytes_per_second": 1e6, "flops_per_second": 1e9, "half_flops_per_second": 1e9, "launch_us": 0}}})");
  const Json row =
      run_json({"roofline", cli_data("negate.yaml"), "--profile", profile}, 0)["cases"][0];
  CHECK(std::abs(row["predicted_us"].get<double>() - 88) < 1e-9);
}

TEST_CASE("run skips a spec-only or broken op with its reason, and does not exit 0") {
  const TempDir folder;
  const auto [op, code] = GENERATE(
      table<std::string, std::string>({{"NegateLater", "spec-only"}, {"Broken", "invalid-spec"}}));
  const Json rows = run_json({"run", with_broken_op(folder), "--op", op}, 1)["cases"];
  CHECK(column(rows, "status") == Words(4, "skipped"));
  CHECK(column(rows, "code") == Words(4, code));
}

TEST_CASE("bash completes commands, flags, choices and ops") {
  const auto [line, completed] = GENERATE(table<std::string, std::string>({
      {"ro", "roofline"},
      {"run --tho", "--thorough"},
      {"run --measure t", "time"},
      {"validate --ignore too-few-w", "too-few-workloads"},
      {"run --op Upsam", "UpsampleBilinear2dFwdOp"},
  }));
  const std::string script = R"sh(PATH=$0:$PATH; eval "$(poolcheck completion bash)"
    COMP_WORDS=(poolcheck $1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _poolcheck; echo "${COMPREPLY[@]}")sh";
  CHECK(run_program({"bash", "-c", script, build_dir() / "bin", line}).out == completed + "\n");
}

TEST_CASE("the manual names every flag") {
  const std::string manual = read_file(source_dir() / "docs" / "commands.md");
  const Words words = run::split(run_poolcheck({"completion", "bash"}).out, " '\n");
  REQUIRE(std::ranges::count(words, "--thorough") == 1);
  for (const std::string& word : words) {
    CAPTURE(word);
    if (word.starts_with("--")) CHECK(manual.find(word) != std::string::npos);
  }
}

TEST_CASE("params are read as Python and YAML write them") {
  const auto [text, value] = GENERATE(table<std::string, std::string>({
      {"3", "3"},
      {"-2.5", "-2.5"},
      {"1e-5", "1e-05"},
      {"3,3", "[3, 3]"},
      {"3,", "[3]"},
      {"[3]", "[3]"},
      {"[]", "[]"},
      {"( None, 7 )", "[None, 7]"},
      {"[[1],[2]]", "[[1], [2]]"},
      {"true", "True"},
      {"null", "None"},
      {"floor", "'floor'"},
      {"'3'", "'3'"},
      {"", "refused"},
      {"[3", "refused"},
      {"3]", "refused"},
      {"1],[2", "refused"},
      {"3,,3", "refused"},
      {"[3)", "refused"},
      {"9223372036854775808", "refused"},
  }));
  CAPTURE(text);
  const auto parsed = run::parse_value(text);
  CHECK((parsed ? to_string(*parsed) : "refused") == value);
}

TEST_CASE("shapes are read with commas or crosses") {
  for (const char* text : {"8,0,56", "8x0x56", "[8, 0, 56]"})
    CHECK(run::parse_shape(text) == Shape{8, 0, 56});
  CHECK(run::parse_shape("8") == Shape{8});
  CHECK(run::parse_shape("[]") == Shape{});
  for (const char* text : {"", "8,-1", "8.5", "N,3"}) CHECK_FALSE(run::parse_shape(text));
}

}  // namespace
}  // namespace poolcheck::test
