#pragma once

#include <string>

#include "report/result.hpp"

namespace poolcheck::run {

/// Told how a run is going, from any thread.
class Observer {
 public:
  virtual ~Observer() = default;

  /// What is going on now.
  virtual void show(const std::string& activity) = 0;
  virtual void count(const report::CaseResult& result) = 0;
  virtual void finish(const std::string& op) = 0;
};

}  // namespace poolcheck::run
