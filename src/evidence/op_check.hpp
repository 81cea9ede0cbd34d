#pragma once

#include <map>
#include <string>
#include <vector>

#include "evidence/evidence.hpp"
#include "evidence/gate.hpp"
#include "evidence/history.hpp"
#include "evidence/staleness.hpp"

namespace poolcheck::evidence {

using Records = std::vector<const Record*>;

/// The `run` command that records evidence for the gate.
std::string record_command(const GateSettings& settings, const std::string& options);

Diagnostic kernel_is_reference(const spec::OpSpec& op, Severity severity);

/// One valid op, held against its evidence as if it were implemented.
class OpCheck {
 public:
  OpCheck(const spec::OpSpec& op, const GateSettings& settings) : op_(op), settings_(settings) {}
  OpCheck(const OpCheck&) = delete;
  OpCheck& operator=(const OpCheck&) = delete;

  std::vector<Diagnostic> findings;
  int cases = 0;  ///< Those that passed in the record that was judged.
  std::string device;

  /// The evidence must be of `subject`, whose files are as they lie now.
  void judge(const Evidence& evidence, const Subject& subject);
  [[nodiscard]] bool passes() const;

  void add(std::string code, std::string message, std::string fix,
           Severity severity = Severity::error);
  void report_missing();
  /// The command that records this op.
  [[nodiscard]] std::string command(const std::string& options = "") const;

 private:
  void report_other_subject(const Subject& recorded, const Subject& wanted);
  /// `own` are the subject's records, and `related` all whose failures count against it.
  void judge_records(const Records& own, const Records& related);
  /// Takes the record as the one that the verdict rests on.
  void cite(const Record& record);
  /// A fault on any device counts, even where another device passed. Bytes and FLOPs from before an
  /// edit count only if `stale_costs`.
  void report_faults(const Records& records, const Records& fresh, bool stale_costs);
  void report_fault(const std::string& fault, const std::vector<Entry>& entries,
                    const Record& record);
  void report_partial(const Record& record);
  /// What whole evidence may leave out, and its reader should still know.
  void report_gaps(const Record& record);

  const spec::OpSpec& op_;
  const GateSettings& settings_;
  std::vector<cases::Case> required_;
  KnownCases known_{op_, required_};
  std::map<const Record*, Staleness> states_;
};

}  // namespace poolcheck::evidence
