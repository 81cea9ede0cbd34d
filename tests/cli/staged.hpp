#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "cli/helpers.hpp"

namespace poolcheck::test {

/// A copy of the program whose worker is data/fake_worker.sh.
class Staged {
 public:
  explicit Staged(const std::string& stage) {
    folder_.write("bin/stage", stage);
    std::filesystem::copy(build_dir() / "bin" / "poolcheck", file("poolcheck"));
    std::filesystem::copy(cli_data("fake_worker.sh"), file("poolcheck-worker"));
  }

  [[nodiscard]] std::filesystem::path file(const std::string& name) const {
    return folder_.path() / "bin" / name;
  }

  [[nodiscard]] ProgramResult run(const Words& more = {"--cases", "declared"}) const {
    return run_program(Words{file("poolcheck"), "run", cli_data("negate.yaml"), "--op", "Negate",
                             "--failures", file("failures"), "--format", "json"} +
                       more);
  }

  /// Those of the workers and their children that still run.
  [[nodiscard]] Words survivors() const {
    Words alive;
    std::ifstream pids(file("pids"));
    for (std::string pid; pids >> pid;) {
      std::string skipped;
      std::string state = "gone";
      std::ifstream("/proc/" + pid + "/stat") >> skipped >> skipped >> state;
      if (state != "gone" && state != "Z") alive.push_back(pid);
    }
    return alive;
  }

 private:
  TempDir folder_;
};

}  // namespace poolcheck::test
