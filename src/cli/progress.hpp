#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "run/observer.hpp"

namespace poolcheck::cli {

/// Progress on stderr: one line that is redrawn on a terminal, else a line for each op.
class Progress final : public run::Observer {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() override;

  void planned(std::size_t cases) override { total_ = cases; }
  /// Says which device is used, and what it cannot measure.
  void started(const run::Machine& machine, std::size_t devices, cost::Level level) override;
  /// What is going on now. Shown on a terminal only.
  void show(const std::string& activity) override;
  void count(const report::CaseResult& result) override;
  void finish(const std::string& op) override;

 private:
  [[nodiscard]] std::string tally() const;

  std::mutex mutex_;
  bool terminal_;
  std::size_t total_ = 0;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
};

}  // namespace poolcheck::cli
