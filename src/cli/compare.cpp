#include "cli/compare.hpp"

#include "cli/common_flags.hpp"
#include "evidence/merge.hpp"
#include "report/compare.hpp"
#include "report/verdict.hpp"

namespace poolcheck::cli {
namespace {

report::Report read_run(const std::filesystem::path& path) {
  report::Report run = evidence::read_results({path});
  if (!report::runs_kernels(run)) {
    throw UsageError(path.string() +
                     " is not from `run` or `replay`, so it has nothing to compare");
  }
  return run;
}

}  // namespace

ExitStatus compare(const CompareOptions& options) {
  const report::Report before = read_run(options.old_run);
  if (report::executed_nothing(before)) {
    throw UsageError(options.old_run.string() + " executed no case, so it has nothing to compare");
  }
  return publish(report::compare(before, read_run(options.new_run)), options.output);
}

Flags flags_of(CompareOptions& options) {
  return Flags{{"OLD",
                "FILE",
                &options.old_run,
                "The earlier run: saved JSON, or a folder of evidence or shards",
                {},
                true},
               {"NEW", "FILE", &options.new_run, "The later run", {}, true}} +
         output_flags(options.output);
}

}  // namespace poolcheck::cli
