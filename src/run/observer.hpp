#pragma once

#include <cstddef>
#include <string>

#include "report/result.hpp"
#include "run/worker.hpp"

namespace poolcheck::run {

/// Told how a run is going, from any thread.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void planned(std::size_t cases) = 0;
  /// A worker has started on each of so many like devices.
  virtual void started(const Machine& machine, std::size_t devices, cost::Level level) = 0;
  /// What is going on now.
  virtual void show(const std::string& activity) = 0;
  virtual void count(const report::CaseResult& result) = 0;
  virtual void finish(const std::string& op) = 0;
};

}  // namespace poolcheck::run
