#pragma once

#include <map>
#include <memory>

#include "base/json_fwd.hpp"
#include "check/examine.hpp"
#include "check/native.hpp"
#include "check/preparation.hpp"
#include "protocol/worker.hpp"

namespace poolcheck::check {

/// A worker's state, and its answers to the requests that run/worker.hpp makes.
class Session {
 public:
  /// Never throws: a failure is `{"error", "status"}`. `"replace": true` says that this process
  /// must not be used again.
  Json answer(const Json& request);

 private:
  protocol::Started serve(const protocol::Start& request);
  protocol::Done serve(const protocol::Load& request);
  protocol::Ran serve(const protocol::Run& request);
  protocol::WrittenOut serve(const protocol::WriteOut& request);
  protocol::Findings serve(const protocol::CheckReference& request);
  protocol::Draft serve(const protocol::DraftSpec& request);

  [[nodiscard]] const spec::OpSpec& find_op(const std::string& name) const;
  void load_reference(Candidate& candidate, const std::string& given);
  void load_kernel(Candidate& candidate, const std::vector<cases::Case>& cases);
  [[nodiscard]] bool must_be_replaced() const;

  spec::SpecSet specs_;
  Machine machine_;
  std::unique_ptr<LocalRunner> local_;
  /// Two processes, so that no kernel can find the reference's answer in its own memory.
  std::unique_ptr<PythonHost> python_kernel_;
  std::unique_ptr<PythonHost> python_reference_;
  std::map<std::string, NativeKernel> libraries_;
  bool faulted_ = false;
  Candidate candidate_;
  std::optional<Preparation> preparation_;
};

}  // namespace poolcheck::check
