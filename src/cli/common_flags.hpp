// The flags that several commands take.
#pragma once

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "run/kernel_options.hpp"

namespace poolcheck::cli {

Flags operator+(Flags left, const Flags& right);
Flag bind_flag(run::SpecOptions& specs);
Flag ignore_flag(run::SpecOptions& specs);
Flag path_flag(run::SpecOptions& specs);
Flag text_or_json_flag(std::string& format);
Flags spec_flags(run::SpecOptions& specs);
Flags filter_flags(run::CaseFilter& filter);
Flags output_flags(OutputOptions& output);
Flags kernel_flags(run::KernelOptions& kernel);

/// The options, with POOLCHECK_JOBS in place of a `--jobs` that is not given. Throws UsageError.
run::KernelOptions with_environment(run::KernelOptions kernel);

}  // namespace poolcheck::cli
