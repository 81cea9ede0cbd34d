#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/format.hpp"
#include "report/run_columns.hpp"
#include "report/table/cells.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

using Cell = Table::Cell;
using namespace cells;

Cell time(const std::optional<cost::Timing>& timing) {
  return timing ? number(timing->median_us) : Cell{};
}

Cell speed_up(const cost::Cost& cost) {
  if (!cost.time || !cost.baseline || cost.time->median_us <= 0) return {};
  const double factor = cost.baseline->median_us / cost.time->median_us;
  return {rounded(factor) + "×", factor};
}

/// "57.1M/57.8M", sorted by the ratio. With no reading in the whole table, the prediction alone.
Cell beside(std::optional<std::int64_t> measured, std::int64_t predicted, bool any_measured) {
  const auto expected = static_cast<double>(predicted);
  const std::string formula = abbreviated(expected, /*keep_zeros=*/true);
  if (!any_measured) return {formula, expected};
  if (!measured) return word("-/" + formula);
  const auto actual = static_cast<double>(*measured);
  return {abbreviated(actual, /*keep_zeros=*/true) + "/" + formula,
          actual / std::max(expected, 1.0)};
}

Cell outcome(const CaseResult& result) {
  if (failed(result)) {
    const bool rejected = result.status == Status::rejected;
    return word(rejected                        ? "REJECTED"
                : result.status == Status::fail ? "FAIL"
                                                : "ERROR",
                Tone::bad);
  }
  return word(name(result.status), passed(result) ? Tone::good : Tone::faint);
}

Cell bytes_verdict(const CaseResult& result) {
  const auto& verdict = result.assessment.bytes;
  if (!verdict) return {};
  if (verdict == cost::BytesVerdict::match && result.assessment.rereads) return word("re-read");
  return word(cost::name(*verdict),
              verdict == cost::BytesVerdict::match ? Tone::plain : Tone::warn);
}

/// Outputs of one shape share it: "float16, int64 [2, 64, 7, 7]".
Cell outputs(const CaseResult& result) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    const TensorDesc& tensor = result.outputs[i].tensor;
    const bool shares = i + 1 < result.outputs.size() && tensor.present &&
                        result.outputs[i + 1].tensor.present &&
                        tensor.shape == result.outputs[i + 1].tensor.shape;
    parts.push_back(shares ? std::string(info(tensor.dtype).name) : type_and_shape(tensor));
  }
  return word(join(parts, ", "));
}

Table::Group& group_named(Table& table, const std::string& name) {
  const auto found = std::find_if(table.groups.rbegin(), table.groups.rend(),
                                  [&](const auto& group) { return group.name == name; });
  return found != table.groups.rend() ? *found : table.groups.emplace_back(Table::Group{name});
}

/// The formula's work over the measured time, in units of `scale` a second.
Cell rate(const CaseResult& result, std::int64_t Prediction::* work, double scale) {
  const auto& time = result.cost.time;
  if (!time || time->median_us <= 0 || !result.predicted) return {};
  return number(1e6 * static_cast<double>((*result.predicted).*work) / time->median_us / scale);
}

/// `memory`, or the kind of arithmetic that is the limit.
Cell bound(const cost::Assessment& assessment) {
  if (!assessment.bound) return {};
  const bool by_kind = assessment.bound == cost::Bound::compute && assessment.arithmetic;
  return word(by_kind ? name(*assessment.arithmetic) : name(*assessment.bound));
}

Table::Row run_row(const CaseResult& result, bool any_flops, bool any_bytes) {
  const auto& predicted = result.predicted;
  return {{word(case_name(result)), word(info(result.dtype).name), time(result.cost.time),
           time(result.cost.baseline), speed_up(result.cost), time(result.cost.floor),
           rate(result, &Prediction::flops, 1e12), rate(result, &Prediction::bytes, 1e9),
           bound(result.assessment), percent(cost::share_of_limit(result.assessment)),
           predicted ? beside(measured_flops(result), predicted->flops, any_flops) : Cell{},
           predicted ? beside(measured_bytes(result), predicted->bytes, any_bytes) : Cell{},
           bytes_verdict(result), outcome(result)},
          join({result.assessment.why,
                result.excuse.empty() ? "" : "the spec allows it: " + result.excuse},
               "; "),
          &result};
}

/// Whether arithmetic is the limit of some case, or could be at another size.
bool arithmetic_matters(const CaseResult& result) {
  const cost::Assessment& assessment = result.assessment;
  return (assessment.floor_efficiency && assessment.bound != cost::Bound::memory) ||
         (assessment.arithmetic && cost::on_tensor_cores(*assessment.arithmetic));
}

Table run_table(const Report& report, Medium medium) {
  const auto any = [&](auto reading) {
    return std::ranges::any_of(report.cases, [&](const auto& c) { return reading(c).has_value(); });
  };
  const bool flops = any(measured_flops);
  const bool bytes = any(measured_bytes);
  // A terminal has no room for columns that would say the same of every case.
  const bool all_memory = std::ranges::none_of(report.cases, arithmetic_matters);
  Table table{{{"case"},
               {"dtype"},
               {"time", "µs", true},
               {"torch", "µs", true, /*spare=*/2},
               {"speed", "of torch", true, 0, /*page_only=*/true},
               {"floor", "µs", true, /*spare=*/6},
               {"TFLOP/s", "", true, 0, /*page_only=*/all_memory},
               {"GB/s", "", true, /*spare=*/1},
               {"bound", "", false, 0, /*page_only=*/all_memory},
               {"% of", all_memory ? "floor" : "limit", true},
               {"FLOPs", flops ? "meas./pred." : "predicted", true, /*spare=*/4},
               {"bytes", bytes ? "meas./pred." : "predicted", true, /*spare=*/all_memory ? 2 : 3},
               {"bytes", medium == Medium::page ? "verdict" : ""},
               {"result"}}};
  std::map<std::string, int> cases_of;
  for (const CaseResult& result : report.cases) ++cases_of[result.op];
  for (const CaseResult& result : report.cases) {
    if (result.status == Status::skipped && (!result.workload || result.code == Code::spec_only)) {
      continue;
    }
    Table::Group& group = group_named(table, result.op);
    if (result.workload || result.cost.time || result.sweep || cases_of[result.op] == 1) {
      group.rows.push_back(run_row(result, flops, bytes));
    }
  }
  if (any([](const CaseResult& result) { return result.kernel_index; })) {
    // The kernels are held against each other, in two columns that need the room.
    for (const char* title : {"speed", "floor"}) {
      table.erase_column(std::ranges::find(table.columns, title, &Table::Column::title) -
                         table.columns.begin());
    }
  }
  add_run_columns(table, report);
  return table;
}

Table replay_table(const Report& report) {
  Table table{{{"case"}, {"result"}, {"outputs"}}};
  for (const CaseResult& result : report.cases) {
    group_named(table, result.op)
        .rows.push_back({{word(result.id), outcome(result), outputs(result)}, "", &result});
  }
  return table;
}

Table roofline_table(const Report& report) {
  Table table{{{"case"},
               {"dtype"},
               {"FLOPs", "predicted", true},
               {"bytes", "predicted", true},
               {"FLOPs", "per byte", true},
               {"time, µs", "predicted", true},
               {"bound"},
               {"outputs"}}};
  for (const CaseResult& result : report.cases) {
    const auto& work = result.predicted;
    const Cell intensity =
        work && work->bytes > 0
            ? number(static_cast<double>(work->flops) / static_cast<double>(work->bytes))
            : Cell{};
    group_named(table, result.op)
        .rows.push_back({{word(case_name(result)), word(info(result.dtype).name),
                          work ? exact(work->flops) : Cell{}, work ? exact(work->bytes) : Cell{},
                          intensity, result.predicted_us ? number(*result.predicted_us) : Cell{},
                          bound(result.assessment), outputs(result)},
                         failed(result) ? result.reason : result.assessment.why,
                         &result});
  }
  return table;
}

Tone tone_of(const OpVerdict& verdict, const Report& report) {
  Tone tone = Tone::good;
  for (const Diagnostic& diagnostic : report.diagnostics) {
    if (diagnostic.op != verdict.op || diagnostic.code != verdict.verdict) continue;
    if (diagnostic.severity == Severity::error) return Tone::bad;
    if (diagnostic.severity == Severity::warning) tone = Tone::warn;
  }
  return tone;
}

Table gate_table(const Report& report) {
  Table table{{{"op"}, {"status"}, {"verdict"}, {"cases", "", true}, {"device"}}};
  for (const OpVerdict& op : report.ops) {
    group_named(table, "").rows.push_back(
        {{word(op.op), word(op.status), word(op.verdict, tone_of(op, report)),
          op.device.empty() ? Cell{} : exact(op.cases), word(op.device)}});
  }
  return table;
}

Table compare_table(const Report& report) {
  Table table{{{"case"},
               {"dtype"},
               {"old", "µs", true},
               {"new", "µs", true},
               {"noise", "µs", true},
               {"change", "", true},
               {"verdict"}}};
  for (const TimeChange& change : report.changes) {
    const double share = change.new_us / change.old_us - 1;
    const Tone tone = change.verdict == "slower"   ? Tone::bad
                      : change.verdict == "faster" ? Tone::good
                                                   : Tone::faint;
    group_named(table, change.op)
        .rows.push_back(
            {{word(change.label), word(info(change.dtype).name), number(change.old_us),
              number(change.new_us), number(change.noise_us),
              change.old_us > 0 ? Cell{fmt::format("{:+.1f}%", share * 100), share} : Cell{},
              word(change.verdict, tone)}});
  }
  return table;
}

void drop_unused_columns(Table& table, Medium medium) {
  for (auto column = std::ssize(table.columns) - 1; column > 0; --column) {
    const auto has_value = [&](const Table::Row& row) { return !row.cells[column].text.empty(); };
    const bool has_room = medium == Medium::page || !table.columns[column].page_only;
    if (has_room && std::ranges::any_of(table.groups, [&](const Table::Group& group) {
          return std::ranges::any_of(group.rows, has_value);
        })) {
      continue;
    }
    table.erase_column(column);
  }
  if (std::ranges::all_of(table.groups, [](const auto& group) { return group.rows.empty(); })) {
    table.columns.clear();
  }
}

}  // namespace

void Table::erase_column(std::ptrdiff_t index) {
  columns.erase(columns.begin() + index);
  for (Group& group : groups) {
    for (Row& row : group.rows) row.cells.erase(row.cells.begin() + index);
  }
}

Table table_of(const Report& report, Medium medium) {
  Table table = report.command == "replay"     ? replay_table(report)
                : report.command == "roofline" ? roofline_table(report)
                : report.command == "gate"     ? gate_table(report)
                : report.command == "compare"  ? compare_table(report)
                                               : run_table(report, medium);
  drop_unused_columns(table, medium);
  return table;
}

const std::string& case_name(const CaseResult& result) {
  return result.label.empty() ? result.id : result.label;
}

std::optional<std::int64_t> measured_bytes(const CaseResult& result) {
  const auto& traffic = result.cost.counters.traffic;
  return traffic ? std::optional(traffic->read + traffic->written) : std::nullopt;
}

std::optional<std::int64_t> measured_flops(const CaseResult& result) {
  const auto& arithmetic = result.cost.counters.arithmetic;
  return arithmetic ? std::optional(arithmetic->flops) : std::nullopt;
}

}  // namespace poolcheck::report
