#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "base/files.hpp"
#include "report/format.hpp"
#include "report/render.hpp"
#include "report/saved.hpp"
#include "report/verdict.hpp"
#include "samples.hpp"

namespace poolcheck::test {
namespace {

using report::Format;
using report::Report;

const std::string kLabel = R"(=1+1 <b>|")";

/// Users' text wherever a report can hold it.
Report run_with(const std::string& text) {
  Report run = run_of({timed_case("Max", 0, text, 10), timed_case("Max", 1, text, 10),
                       generated_case(text, text), generated_case("Max", "skipped")});
  run.cases[0].excuse = run.device->name = text;
  make_wrong(run.cases[1]);
  run.cases[1].reason = run.cases[1].rerun = run.cases[1].smallest = text;
  make_skipped(run.cases[3], Code::unsupported);
  run.cases[3].reason = text;
  run.diagnostics.push_back({Severity::warning, "some-code", {text, 3, 2}, text, text, text, text});
  return run;
}

/// What a script prints, given the text in a file `f`: Python's parsers are not ours.
std::string python(const std::string& script, const std::string& text) {
  if (run_program({"sh", "-c", "command -v python3"}).status != 0) SKIP("there is no python3");
  const TempDir folder;
  const ProgramResult result = run_program(
      {"python3", "-X", "utf8", "-c", "import sys; f = open(sys.argv[1], newline=''); " + script,
       folder.write("report", text)});
  CHECK(result.err.empty());
  return result.out;
}

TEST_CASE("a label stays text in every format") {
  const TempDir folder;
  const std::string saved = folder.write("run.json", report::render_json(run_with(kLabel)));
  const auto as = [&](const char* format) {
    return run_poolcheck({"report", saved, "--format", format}).out;
  };
  CHECK_THAT(as("text"), has("  " + kLabel + "  float16"));
  CHECK(python("import json; print(json.load(f)['cases'][0]['label'])", as("json")) ==
        kLabel + "\n");
  CHECK(python("import csv; print(next(csv.DictReader(f))['label'])", as("csv")) ==
        "'" + kLabel + "\n");
  const std::string xml = "import xml.etree.ElementTree as x; t = x.parse(f); ";
  CHECK(python(xml + "print(t.find('.//failure').get('message'), t.find('.//b'))", as("junit")) ==
        kLabel + " None\n");
  CHECK_THAT(python(xml + "print(t.find('.//{*}g/{*}title').text)", as("svg")),
             has("Max " + kLabel + " float16\n"));
  CHECK_THAT(as("markdown"), has(R"(| =1+1 &lt;b&gt;\|&quot; | float16 |)") && !has("<b>"));
  CHECK_THAT(as("html"), has("=1+1 &lt;b&gt;|&quot;") && !has("1 <b>"));
  CHECK_THAT(as("github"), has("::error title=Max " + kLabel + " float16::"));
}

TEST_CASE(
    "each --output is saved in the format of its extension, and one bad file costs no other") {
  const TempDir folder;
  Report run = run_with(kLabel);
  const auto file = [&](const char* name) { return (folder.path() / name).string(); };
  const auto save = [&] {
    return run_poolcheck({"report", folder.write("run.json", report::render_json(run)), "--output",
                          file("a.svg"), "--output", file("a.html"), "--output", file("a.xml"),
                          "--output", file("a")});
  };
  SECTION("all can be saved") {
    CHECK(save().status == 1);
    CHECK(read_file(file("a.svg")) == report::render(run, Format::svg));
  }
  SECTION("there is no time to plot") {
    run.cases[0].cost = {};
    const ProgramResult result = save();
    CHECK(result.status == 2);
    CHECK(result.out == report::render(run, Format::text));
  }
  CHECK(read_file(file("a.html")) == report::render(run, Format::html));
  CHECK(read_file(file("a.xml")) == report::render(run, Format::junit));
  CHECK(read_file(file("a")) == read_file(file("run.json")));
}

TEST_CASE("control characters and broken UTF-8 break no format") {
  const Report run = run_with("a\x1b[31m\xff\xef\xbf\xbf]]></script>\r\n::error::x\n\n# b,\t漢");
  for (const auto& [name, format] : report::formats()) {
    INFO(name);
    const std::string text = report::render(run, format);
    CHECK(text.find_first_of("\x1b\xff\r") == std::string::npos);
    if (format == Format::github) CHECK_THAT(text, !has("\n::error::x"));
    if (format == Format::html) CHECK(occurrences(text, "</script>") == 1);
    if (format == Format::junit || format == Format::svg) {
      python("import xml.etree.ElementTree as x; x.parse(f)", text);
    }
  }
  CHECK(python("import csv; print({len(row) for row in csv.reader(f)})",
               report::render(run, Format::csv)) == "{27}\n");
}

TEST_CASE("the table sums up passing generated cases, and failures come last") {
  Report run = run_of({timed_case("Max", 0, "square", 12.5), timed_case("Max", 1, "row", 2),
                       generated_case("Max", "ties"), generated_case("Max", "nans"),
                       generated_case("Max", "ones"), timed_case("Min", 0, "large", 1250)});
  measure(run.cases[1], 2, 5);
  make_wrong(run.cases[3]);
  run.cases[3].smallest = "input float32 [2]";
  run.cases[3].replay_file = "failures/nans.json";
  run.cases[3].rerun = "poolcheck run --op Max --case nans";
  CHECK(report::render(run, Format::text) == R"(Test GPU (cuda), driver 1.0

  case    dtype    time  torch  floor  GB/s   % of        FLOPs        bytes  bytes  result
                     µs     µs     µs        floor  meas./pred.  meas./pred.
Max
  square  float16  12.5   25.0   11.2   527    90%  1.65M/1.65M  6.58M/6.58M  match  pass¹
  row     float16  2.00   4.00   1.80  7135    90%  3.57M/3.57M  42.8M/14.3M  over   pass²
  2 generated cases passed, 1 FAILED
  ¹ too small to fill this GPU
  ² writes 5.0x the predicted bytes
Min
  large   float16  1250   2500   1125  7.41    90%  2.32M/2.32M  9.26M/9.26M  match  pass¹
  ¹ too small to fill this GPU

2.00× LibTorch's speed (geometric mean of 3 cases)
90% of the streaming floor's speed (geometric mean of 3 cases)
2 of 3 measured cases move the predicted bytes

Max nans [fail: wrong-values]
  reason    3 of 64 elements are wrong
  values    3 elements wrong in output, float32 [8, 8]
            at [0, 7]: expected 1.5, got 0.25, bound 0.001
  smallest  input float32 [2]
  saved as  failures/nans.json
  rerun     poolcheck run --op Max --case nans

FAILED: 5 cases passed, 1 failed
)");
}

TEST_CASE("the table fits its columns, and cuts nothing off") {
  std::string wide;
  for (int i = 0; i < 70; ++i) wide += "漢";
  Report run = run_of({timed_case(std::string(130, 'O'), 0, std::string(150, 'x'), 123456),
                       timed_case("Max", 0, wide, 0.5), timed_case("Max", 1, "short", 1)});
  run.cases[1].dtype = Dtype::bfloat16;
  measure(run.cases[1], 0.5, 1234, 1e6);
  for (const char* command : {"run", "replay", "roofline"}) {
    run.command = command;
    const std::string text = report::render(run, Format::text);
    for (const std::string& line : report::lines(text))
      CHECK(report::width(line) <= report::kColumnsOfFile);
    if (run.command != "replay") CHECK(occurrences(text, "漢") == 70);
  }
}

TEST_CASE("a narrow terminal gets whole rows, and is told what they lack") {
  const Report run = run_of({timed_case("Max", 0, "hidden-state-prefill", 12.5)});
  const std::string text = report::render(run, Format::text, {.columns = 80});
  for (const std::string& line : report::lines(text)) CHECK(report::width(line) <= 80);
  CHECK_THAT(text, has("  hidden-state-prefill  float16  12.5   865    90%  ") &&
                       has("  match  pass") && has("HTML page also shows: floor, FLOPs, torch\n"));
}

TEST_CASE("colour is for a terminal that has not declined it") {
  if (run_program({"sh", "-c", "command -v script"}).status != 0) SKIP("there is no script(1)");
  const TempDir folder;
  const std::string file = folder.write("run.json", report::render_json(run_with("label")));
  const auto on_terminal = [&](const char* setting) {
    const std::string command = report::shell_word((build_dir() / "bin/poolcheck").string()) +
                                " report " + report::shell_word(file);
    return run_program({"env", "TERM=xterm", setting, "script", "-qc", command, "/dev/null"}).out;
  };
  CHECK_THAT(on_terminal("NO_COLOR="), has("\x1b[1;31mFAIL"));
  CHECK_THAT(on_terminal("NO_COLOR=1"), has("FAIL") && !has("\x1b"));
  CHECK_THAT(run_poolcheck({"report", file}).out, has("FAIL") && !has("\x1b"));
}

TEST_CASE("a finding reads like a compiler's, or is an annotation") {
  Report checked{.command = "validate", .ops_checked = 2};
  checked.diagnostics.push_back({Severity::error,
                                 "unbound-name",
                                 {"a,b.yaml", 12, 14, 4},
                                 "Pool",
                                 "'H_in' is not bound",
                                 "add a var:\nH_in: 100%",
                                 "\tflops: \"漢 * H_in\""});
  CHECK(report::render(checked, Format::text) ==
        R"(a,b.yaml:12:14: error: Pool: 'H_in' is not bound [unbound-name]
   12 |     flops: "漢 * H_in"
      |                  ^~~~
  fix: add a var:
       H_in: 100%

FAILED: 2 ops checked; 1 error
)");
  CHECK_THAT(report::render(checked, Format::github),
             has("::error file=a%2Cb.yaml,line=12,col=14,endColumn=17,title=unbound-name::Pool: "
                 "'H_in' is not bound%0Afix: add a var:%0AH_in: 100%25\n"));
}

TEST_CASE("a mistake in text that several ops share is shown once") {
  Report checked{.command = "validate"};
  for (const char* op : {"Add", "Sub"}) {
    checked.diagnostics.push_back({Severity::error, "broken", {"a.yaml", 3, 1}, op, "x", "", "y:"});
  }
  CHECK(report::render(checked, Format::text)
            .starts_with("a.yaml:3:1: error: Add, Sub: x [broken]\n"
                         "    3 | y:\n      | ^\n\nFAILED"));
}

TEST_CASE("many notes of one kind take a line each, before the errors") {
  Report checked{.command = "validate"};
  checked.diagnostics.push_back({Severity::error, "broken", {"a.yaml", 1, 1}, "A", "x", "", "A:"});
  for (int line = 2; line < 9; ++line) {
    checked.diagnostics.push_back(
        {Severity::note, "not-checked", {"a.yaml", line, 1}, "B", "y", "write it out", "func:"});
  }
  const std::string text = report::render(checked, Format::text);
  CHECK_THAT(text, has("[not-checked]\na.yaml:1:1: error: A: x [broken]\n    1 | A:\n"));
  CHECK_THAT(text, has("1 error, 7 notes") && !has("func:"));
  CHECK(occurrences(text, "[not-checked]") == 7);
  CHECK(occurrences(text, "fix: write it out") == 1);
}

TEST_CASE("what was not measured is null, with its reason") {
  Report run = run_of({timed_case("Max", 0, "square", 1)});
  run.cases[0].cost = cost::not_measured("no GPU");
  run.cases[0].assessment = {};
  CHECK(python("import json; c = json.load(f)['cases'][0]; m = c['measured']; "
               "print({m[k] for k in 'time_us flops bytes read_bytes written_bytes'.split()} | "
               "{c[k] for k in 'reason bytes_verdict baseline_us floor_us'.split()}, "
               "set(m['why_not'].values()))",
               report::render_json(run)) == "{None} {'no GPU'}\n");
  CHECK_THAT(report::render(run, Format::text),
             has("Not measured: time, FLOPs, bytes. Reason: no"));
  CHECK_THROWS_AS(report::render(run, Format::svg), UsageError);
}

TEST_CASE("the exit status, and JUnit's counts with it") {
  Report run = run_of({generated_case("Max", "one")});
  report::CaseResult& only = run.cases[0];
  ExitStatus status = ExitStatus::check_failed;
  SECTION("passed") { status = ExitStatus::passed; }
  SECTION("failed") { make_wrong(only); }
  SECTION("rejected") { only.status = Status::rejected; }
  SECTION("rejected as it asked") {
    only.status = Status::rejected;
    only.expected_rejection = true;
    status = ExitStatus::passed;
  }
  SECTION("nothing executed") { make_skipped(only, Code::spec_only); }
  SECTION("nothing fits") {
    make_skipped(only, Code::too_large);
    status = ExitStatus::unavailable;
  }
  SECTION("interrupted") { run.interrupted = true; }
  SECTION("a warning of a strict validate") {
    run = {.command = "validate", .strict = true, .diagnostics = {{Severity::warning, "code"}}};
  }
  CHECK(report::exit_status(run) == status);
  CHECK_THAT(report::lines(report::render(run, Format::junit)).at(1),
             has(status == ExitStatus::passed ? R"(failures="0")" : R"(failures="1")"));
}

/// Uses the page as a reader would, and writes down what it shows.
constexpr std::string_view kVisit = R"html(<script>
const seen = [];
const labels = () => [...document.querySelectorAll("#cases tbody tr")]
    .filter((row) => row.offsetHeight > 0).map((row) => row.cells[1].textContent[0]).join("");
const heading = (name) => [...document.querySelectorAll("th button")].find((b) => b.textContent.startsWith(name));
const type = (text) => {
  const box = document.getElementById("filter");
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
};
seen.push(labels(), document.querySelectorAll("td b, h2 b").length);
heading("time").click(); seen.push(labels());
heading("time").click(); seen.push(labels());
type("MIN float16"); seen.push(labels(), document.querySelectorAll(".roofline .mark:not(.dimmed)").length);
type("<b>|"); seen.push(labels());
type(""); document.getElementById("flagged").click(); seen.push(labels());
seen.push(document.querySelector(".failure[open]").innerText.includes("expected 1.5, got 0.25"));
seen.push(document.documentElement.scrollWidth <= innerWidth, performance.getEntriesByType("resource").length);
document.title = seen.join(" ");
</script>)html";

TEST_CASE("the page sorts and filters in a browser, and fetches nothing") {
  if (run_program({"sh", "-c", "command -v chromium"}).status != 0) SKIP("there is no chromium");
  Report run = run_of({timed_case("Max", 0, "a", 100), timed_case("Max", 1, "b", 1),
                       timed_case("Min", 0, "c", 9), timed_case("Min", 1, kLabel, 20)});
  make_wrong(run.cases[1]);
  run.cases[3].dtype = Dtype::bfloat16;
  const TempDir folder;
  std::vector<std::string> command{
      "timeout",
      "120",
      "chromium",
      "--headless",
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--user-data-dir=" + (folder.path() / "profile").string(),
      "--dump-dom",
      "file://" + folder.write("page.html", report::render(run, Format::html).append(kVisit))};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  const ProgramResult visit = run_program(command);
  INFO(visit.err);
  CHECK_THAT(visit.out.substr(0, visit.out.find("<style>")),
             has("<title>abc= 0 c=ab a=cb c 1 = b true true 0</title>"));
}

}  // namespace
}  // namespace poolcheck::test
