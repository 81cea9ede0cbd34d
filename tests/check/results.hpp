#pragma once

#include <cstdlib>
#include <map>
#include <optional>
#include <set>

#include "cli/helpers.hpp"

namespace poolcheck::test {

using Codes = std::set<std::string>;

/// Sets a variable for the programs that a test runs.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), /*overwrite=*/1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { before_ ? setenv(name_, before_->c_str(), /*overwrite=*/1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

inline std::string example(const std::string& name) { return source_dir() / "examples" / name; }

inline std::string test_kernel(const std::string& name) {
  return source_dir() / "tests/check/kernels" / name;
}

/// The cases of a `run` that ends with this status. It leaves no failing cases behind.
inline Json cases_of_run(const Words& arguments, const std::string& device, int status) {
  const TempDir failures;
  const Words options{"--device", device, "--failures", failures.path()};
  return run_json(Words{"run"} + arguments + options, status).at("cases");
}

/// `pass`, and the code of each other result. A case that checks nothing is left out.
inline Codes outcomes(const Json& cases) {
  Codes codes;
  for (const Json& row : cases) {
    codes.insert(row.at(row.at("status") == "pass" ? "status" : "code"));
  }
  codes.erase("vacuous");
  return codes;
}

inline std::map<std::string, Json> by_op(const Json& cases) {
  std::map<std::string, Json> rows;
  for (const Json& row : cases) rows[row.at("op")].push_back(row);
  return rows;
}

/// Each op must have run, and have ended every case with its code.
inline void check_outcomes(const std::map<std::string, Json>& ops,
                           const std::map<std::string, std::string>& expected) {
  CHECK(ops.size() == expected.size());
  for (const auto& [op, code] : expected) {
    INFO(op);
    REQUIRE(ops.contains(op));
    INFO(dump(column(ops.at(op), "reason")).substr(0, 2000));
    CHECK(outcomes(ops.at(op)) == Codes{code});
  }
}

/// The cases of a spec in kernels/, by op, from a run on the CPU.
inline std::map<std::string, Json> run_test_spec(const std::string& spec, const Words& more,
                                                 int status) {
  return by_op(cases_of_run(Words{test_kernel(spec), "--no-shrink"} + more, "cpu", status));
}

inline std::string first_reason(const Json& cases) { return column(cases, "reason").front(); }

}  // namespace poolcheck::test
