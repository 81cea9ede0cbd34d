#pragma once

#include <string>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "run/request.hpp"

namespace poolcheck::cli {

struct RunOptions {
  run::Request request;
  OutputOptions output;
  // The parts of the request that are still text.
  std::string cases;
  std::string measure;
  std::string shard;
};

Flags flags_of(RunOptions& options);

ExitStatus run(const RunOptions& options);

}  // namespace poolcheck::cli
