// Runs many kernels in one `poolcheck run`, since starting a worker costs more than a kernel does.
#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "support/support.hpp"

namespace poolcheck::test {

/// A row of faults.txt.
struct Fault {
  std::string file;
  std::string kernel;
  std::string op;
  std::string code;       ///< A glob, for the faults that can show in several ways.
  std::string caught_by;  ///< A glob for the id of a case that is meant to catch it.

  /// Of the copy of the op that has this kernel.
  [[nodiscard]] std::string op_copy() const { return op + "_" + kernel; }
  [[nodiscard]] std::string library() const;
};

std::vector<Fault> read_faults();

/// Each wrong kernel and each right twin, as the kernel of its own copy of the op's spec.
class FaultList {
 public:
  FaultList(std::vector<Fault> faults, std::string device);

  /// Checks that each wrong kernel fails as its row says, and that no twin fails. To save time, the
  /// run is narrowed to the cases that the rows name.
  void catch_each(std::vector<std::string> flags = {});
  /// Checks that the twins alone pass the small generated cases.
  void pass_twins();
  /// Checks that the case that a run saves for each fails again, and passes with the right twin.
  void replay();

 private:
  void run(const std::vector<std::string>& flags);
  /// The first failed case that has the row's code.
  [[nodiscard]] const Json& first_failure(const Fault& fault) const;
  enum class Kernels : std::uint8_t { wrong_and_twins, twins, all_made_right };
  [[nodiscard]] std::string write_specs(Kernels kernels) const;
  [[nodiscard]] Json poolcheck(std::vector<std::string> arguments, int status) const;

  std::vector<Fault> faults_;
  std::string device_;
  TempDir folder_;
  Json results_;
};

}  // namespace poolcheck::test
