#include "spec/validate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "spec/bind.hpp"
#include "spec/program.hpp"

namespace poolcheck::spec {
namespace {

/// A formula that is off by less only leaves out index tensors and the like.
constexpr double kNegligibleBytes = 0.001;

/// One workload with one dtype.
struct BoundRow {
  std::size_t row;
  Dtype dtype;
  Binding binding;
};

class OpChecker {
 public:
  OpChecker(const OpSpec& op, std::vector<Diagnostic>& findings)
      : op_(op),
        program_(*op.program),
        findings_(findings),
        shaped_somewhere_(program_.tensors.size()) {
    for (const Row& row : program_.rows) {
      for (std::size_t i = 0; i < row.shapes.size(); ++i)
        shaped_somewhere_[i] = shaped_somewhere_[i] || row.shapes[i];
    }
  }

  void check() {
    check_count();
    bind_all();
    check_duplicates();
    check_empty();
    std::map<std::tuple<int, int, std::string>, std::vector<const BoundRow*>> causes;
    std::vector<const BoundRow*> unchecked;
    for (const BoundRow& trial : trials_) {
      const Binding& binding = trial.binding;
      if (!binding.code.empty() && !is_beyond_reach(trial)) {
        add_once_a_row(causes[{binding.location.line, binding.location.column, binding.code}],
                       trial);
      } else if (binding.outcome == Outcome::unbound || (program_.roofline && !binding.predicted) ||
                 !program_.rows[trial.row].own_keys.empty()) {
        add_once_a_row(unchecked, trial);
      }
    }
    for (const auto& [cause, trials] : causes) report_cause(trials);
    note_unchecked(unchecked);
    check_bytes();
  }

 private:
  Diagnostic& report(std::string_view code, const Location& where, std::string message,
                     std::string fix) {
    return findings_.emplace_back(op_.diagnostic(code, where, std::move(message), std::move(fix)));
  }

  [[nodiscard]] const std::string& label(const BoundRow& trial) const {
    return op_.workloads[trial.row].label;
  }

  static void add_once_a_row(std::vector<const BoundRow*>& trials, const BoundRow& trial) {
    if (trials.empty() || trials.back()->row != trial.row) trials.push_back(&trial);
  }

  void check_count() {
    const std::size_t least = op_.dialect == Dialect::classic ? 2 : 1;
    if (op_.workloads.size() >= least || program_.faulty_workloads) return;
    if (op_.status != Status::implemented) {
      if (op_.workloads.empty())
        report("not-checked", op_.workloads_location,
               "the op has no workload, so no rule or formula was evaluated", "add a workload");
      return;
    }
    report("too-few-workloads", op_.workloads_location,
           fmt::format("an implemented op needs at least {}, and this one has {}",
                       least == 1 ? "1 workload" : "2 workloads", op_.workloads.size()),
           "add workloads, or set 'status: spec-only'");
  }

  void bind_all() {
    for (std::size_t row = 0; row < op_.workloads.size(); ++row) {
      if (program_.rows[row].malformed) continue;
      ++rows_tried_;
      for (const Dtype dtype : op_.workloads[row].dtypes) {
        trials_.push_back({row, dtype, bind_workload(op_, row, dtype)});
        // Each further row might use up the whole budget again.
        if (trials_.back().binding.code == "limit-exceeded") return;
      }
    }
  }

  void check_duplicates() {
    std::map<std::string, std::size_t> seen;
    std::set<std::size_t> reported;
    for (const BoundRow& trial : trials_) {
      const Row& row = program_.rows[trial.row];
      if (trial.binding.outcome != Outcome::accepted || !row.own_keys.empty() || row.stray_keys)
        continue;
      std::string call(info(trial.dtype).name);
      for (const TensorDesc& input : trial.binding.call.inputs) {
        call += fmt::format("|{} {} {} {} {}", input.present, fmt::join(input.shape, ","),
                            fmt::join(input.strides, ","), input.storage_offset,
                            info(input.dtype).name);
      }
      for (const Param& param : trial.binding.call.params) call += "|" + to_string(param.value);
      for (const Param& open : trial.binding.call.symbols) call += "|" + to_string(open.value);
      const auto [first, added] = seen.try_emplace(std::move(call), trial.row);
      if (added || !reported.insert(trial.row).second) continue;
      report("duplicate-workload", op_.workloads[trial.row].location,
             fmt::format("workload '{}' makes the same {} call as the one on line {}", label(trial),
                         info(trial.dtype).name, op_.workloads[first->second].location.line),
             "change its shapes or params, or remove it");
    }
  }

  /// A window that is larger than its input passes many a rule, and leaves nothing to compute.
  void check_empty() {
    const auto is_empty = [](const TensorDesc& tensor) {
      return tensor.present && std::ranges::count(tensor.shape, 0) > 0;
    };
    std::vector<const BoundRow*> empty;
    for (const BoundRow& trial : trials_) {
      const Binding& binding = trial.binding;
      if (binding.outcome == Outcome::accepted && !binding.outputs.empty() &&
          std::ranges::all_of(binding.outputs, is_empty) &&
          std::ranges::none_of(binding.call.inputs, is_empty)) {
        add_once_a_row(empty, trial);
      }
    }
    for (const BoundRow* trial : empty) {
      report("empty-workload", op_.workloads[trial->row].location,
             fmt::format("workload '{}' gives the empty output [{}], so it tests nothing",
                         label(*trial), fmt::join(trial->binding.outputs[0].shape, ", ")),
             "correct its shapes or params");
    }
  }

  /// Whether other workloads give the shape that the binding lacks.
  [[nodiscard]] bool is_forgotten(const Binding& binding) const {
    return binding.code == "missing-shape" &&
           shaped_somewhere_[*program_.tensor_slot(binding.subjects[0])];
  }

  /// Whether the trial stops at something that is no fault of the spec, or is reported already.
  [[nodiscard]] bool is_beyond_reach(const BoundRow& trial) const {
    const Binding& binding = trial.binding;
    if (binding.code != "missing-shape" && binding.code != "no-output-shape")
      return binding.code == "not-checked";
    const Row& row = program_.rows[trial.row];
    if (!row.own_keys.empty()) return true;
    if (binding.code == "no-output-shape")
      return program_.tensors[*program_.tensor_slot(binding.subjects[0])].shapeless;
    // A row that gives only sizes by name leaves it to its family's code to build the tensors.
    for (std::size_t i = 0; i < op_.inputs.size(); ++i) {
      if (row.shapes[i] && !op_.inputs[i].optional) return false;
    }
    return !is_forgotten(binding) &&
           !(op_.workloads[trial.row].params.empty() && row.symbols.empty());
  }

  /// The value in the workload that the binding objects to, or else the row.
  [[nodiscard]] Location place_in_row(const BoundRow& trial) const {
    std::vector<std::string> subjects = trial.binding.subjects;
    if (trial.binding.code.find("dtype") != std::string::npos)
      subjects = {std::string(info(trial.dtype).name)};
    for (const std::string& subject : subjects) {
      for (const auto& [name, where] : program_.rows[trial.row].places) {
        if (name == subject) return where;
      }
    }
    return op_.workloads[trial.row].location;
  }

  [[nodiscard]] static std::string fix_for(const Binding& binding) {
    const int line = binding.location.line;
    if (binding.code == "missing-shape")
      return fmt::format("add '{}_shape' to the workload, or a rule that gives the shape",
                         binding.subjects[0]);
    if (binding.code == "no-output-shape")
      return fmt::format("add a rule \"{}.shape == ...\", or rules for its sizes",
                         binding.subjects[0]);
    if (binding.code == "missing-param") return "give it in the workload";
    if (binding.code == "formula-error")
      return "correct the formula, or add a rule that refuses such a call";
    if (binding.code == "limit-exceeded")
      return "use smaller numbers, or a closed formula instead of a loop";
    if (binding.code == "rule-violated")
      return fmt::format("correct the workload, or the rule on line {}", line);
    return fmt::format("correct the workload, or the signature on line {}", line);
  }

  /// What every workload trips over is one fault of the spec; else each workload has its own.
  void report_cause(const std::vector<const BoundRow*>& trials) {
    const Binding& first = trials[0]->binding;
    const bool everywhere =
        trials.size() == rows_tried_ && trials.size() > 1 && first.code != "dtype-mismatch";
    const bool of_spec = first.code == "formula-error" || first.code == "no-output-shape" ||
                         first.code == "limit-exceeded";
    if (everywhere || of_spec) {
      const std::string which = everywhere
                                    ? fmt::format("every workload, such as '{}'", label(*trials[0]))
                                    : fmt::format("workload '{}'", label(*trials[0]));
      report(first.code, first.location, fmt::format("in {}, {}", which, first.reason),
             fix_for(first));
      return;
    }
    // One row of a file may stand for several workloads.
    std::set<std::tuple<std::string, int, int>> places;
    for (const BoundRow* trial : trials) {
      const Location& row = op_.workloads[trial->row].location;
      if (!places.emplace(row.file, row.line, row.column).second) continue;
      Diagnostic& finding =
          report(first.code, place_in_row(*trial),
                 fmt::format("in workload '{}', {}", label(*trial), trial->binding.reason),
                 fix_for(first));
      if (is_forgotten(first)) finding.severity = Severity::error;
    }
  }

  void note_unchecked(const std::vector<const BoundRow*>& trials) {
    if (!program_.unknown_func.empty()) {
      report("not-checked", op_.flops_location,
             "the roofline is a Python function, so it was not checked",
             "write 'flops' and 'bytes' as formulas");
    }
    if (trials.empty() || program_.faulty_rules) return;
    const BoundRow& first = *trials[0];
    const std::vector<std::string>& own_keys = program_.rows[first.row].own_keys;
    std::vector<std::string> reasons;
    if (first.binding.outcome == Outcome::unbound ||
        (program_.roofline && !first.binding.predicted))
      reasons.push_back(first.binding.reason);
    if (!own_keys.empty())
      reasons.push_back(fmt::format("the signature does not have {}", fmt::join(own_keys, ", ")));
    report("not-checked", op_.workloads[first.row].location,
           fmt::format("{} of {} workloads were checked only in part: {}", trials.size(),
                       op_.workloads.size(), fmt::join(reasons, ", and ")),
           "give each input's shape as '<input>_shape', and each output a shape");
  }

  /// Holds `bytes` against the tensors, also for the dtypes that no workload lists.
  void check_bytes() {
    // The parametric dialect writes `bytes` only where it differs from the tensors' sizes.
    if (!op_.check.bytes_reason.empty() || op_.dialect == Dialect::parametric) return;
    const auto usable = [](const BoundRow& trial) {
      return trial.binding.outcome == Outcome::accepted && trial.binding.predicted;
    };
    const auto first = std::ranges::find_if(trials_, usable);
    if (first == trials_.end()) return;
    const std::size_t row = first->row;
    for (const Dtype dtype : tensor_at(op_, program_.carrier).dtypes) {
      if (std::ranges::count(op_.workloads[row].dtypes, dtype) == 0)
        trials_.push_back({row, dtype, bind_workload(op_, row, dtype)});
    }
    const BoundRow* worst = nullptr;
    double worst_error = 0;
    for (const BoundRow& trial : trials_) {
      if (!usable(trial)) continue;
      const auto predicted = static_cast<double>(trial.binding.predicted->bytes);
      const auto held = static_cast<double>(tensor_bytes(op_, trial.binding));
      const double error = std::abs(predicted - held) / std::max(held, 1.0);
      if (error > worst_error) std::tie(worst, worst_error) = std::pair(&trial, error);
    }
    if (!worst) return;
    Diagnostic& finding = report(
        "bytes-mismatch", op_.bytes_location,
        fmt::format("'bytes' gives {} for workload '{}' in {}, but its inputs and outputs hold {}",
                    worst->binding.predicted->bytes, label(*worst), info(worst->dtype).name,
                    tensor_bytes(op_, worst->binding)),
        fmt::format("count each tensor once{}, at its own width, or say why not in "
                    "'check: {{bytes_reason: ...}}'",
                    std::ranges::any_of(op_.inputs, &TensorSpec::mutated)
                        ? " (a written input twice)"
                        : ""));
    if (worst_error < kNegligibleBytes) finding.severity = Severity::note;
  }

  const OpSpec& op_;
  const Program& program_;
  std::vector<Diagnostic>& findings_;
  std::vector<bool> shaped_somewhere_;  ///< For each tensor, whether any workload gives its shape.
  std::vector<BoundRow> trials_;
  std::size_t rows_tried_ = 0;
};

/// A warning, since a library may be built later, and `--kernel` may replace the kernel.
void check_files(const OpSpec& op, std::vector<Diagnostic>& findings) {
  const auto check = [&](const std::string& key, const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    const std::filesystem::path file = path.parent_path() / name.substr(0, name.rfind(':'));
    std::error_code unreadable;
    if (!path.is_absolute() || std::filesystem::exists(file, unreadable) ||
        std::filesystem::exists(path, unreadable))
      return;
    findings.push_back(
        op.diagnostic("missing-file", op.check.locations.at(key),
                      fmt::format("'check.{}' names {}, which does not exist", key, file.string()),
                      "correct the path, which is relative to this file"));
  };
  check("kernel", op.check.kernel);
  check("reference", op.check.reference);
  check("inputs", op.check.inputs);
  for (const std::filesystem::path& source : op.check.sources) check("sources", source);
}

}  // namespace

std::vector<Diagnostic> validate(const SpecSet& specs) {
  std::vector<Diagnostic> findings = specs.diagnostics;
  for (const OpSpec& op : specs.ops) {
    if (op.program) OpChecker(op, findings).check();
    check_files(op, findings);
  }
  std::ranges::stable_sort(findings, {}, [](const Diagnostic& finding) {
    return std::tie(finding.location.file, finding.location.line, finding.location.column);
  });
  return findings;
}

}  // namespace poolcheck::spec
