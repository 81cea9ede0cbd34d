#pragma once

#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "check/examine.hpp"
#include "check/loader.hpp"
#include "protocol/worker.hpp"

namespace poolcheck::check {

/// A worker's state, and its answers to the requests of protocol/worker.hpp.
class Session {
 public:
  /// `python_environment` is as for PythonLauncher.
  explicit Session(std::vector<std::string> python_environment)
      : launcher_(std::move(python_environment)) {}

  /// Takes and gives a line. It never throws.
  std::string answer(const std::string& request);

 private:
  protocol::Started serve(const protocol::Start& request);
  protocol::Done serve(const protocol::Load& request);
  protocol::Ran serve(const protocol::Run& request);
  protocol::Done serve(const protocol::WarmUp& request);
  protocol::Samples serve(const protocol::Sample& request);
  protocol::WrittenOut serve(const protocol::WriteOut& request);
  protocol::Findings serve(const protocol::CheckReference& request);
  static protocol::Draft serve(const protocol::DraftSpec& request);

  void start_gpu(int index);
  [[nodiscard]] const spec::OpSpec& find_op(const std::string& name) const;
  /// Ends the case that is held, and gives the candidate for this one.
  const Candidate& begin(const cases::Case& item);
  report::CaseResult run(const cases::Case& item, Wanted wanted, bool keep);
  void release();
  [[nodiscard]] bool must_be_replaced() const;

  protocol::Start options_;
  spec::SpecSet specs_;
  Machine machine_;
  PythonLauncher launcher_;
  std::optional<harness::LocalRunner> local_;
  std::optional<Loader> loader_;
  std::optional<Candidate> candidate_;
  PhaseTimer phases_;
  cases::Case held_case_;
  gpu::Sampler held_;  ///< Set while a case that has passed is ready to be timed again.
  bool spent_ = false;
  std::jthread queuing_;
};

}  // namespace poolcheck::check
