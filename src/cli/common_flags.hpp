// The flags that several commands take.
#pragma once

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "run/worker_pool.hpp"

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

}  // namespace poolcheck::cli
