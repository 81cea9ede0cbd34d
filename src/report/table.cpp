#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "report/format.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

using Cell = Table::Cell;

Cell word(std::string_view text, Tone tone = Tone::plain) {
  return {std::string(text), std::nullopt, tone};
}

Cell number(double value) { return {rounded(value), value}; }

Cell exact(std::int64_t value) { return {std::to_string(value), static_cast<double>(value)}; }

Cell time(const std::optional<cost::Timing>& timing) {
  return timing ? number(timing->median_us) : Cell{};
}

Cell percent(const std::optional<double>& share) {
  return share ? Cell{fmt::format("{:.0f}%", *share * 100), share} : Cell{};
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

Table::Row run_row(const CaseResult& result, bool any_flops, bool any_bytes) {
  const auto& predicted = result.predicted;
  return {{word(case_name(result)), word(info(result.dtype).name), time(result.cost.time),
           time(result.cost.baseline), speed_up(result.cost), time(result.cost.floor),
           percent(result.assessment.floor_efficiency),
           predicted ? beside(measured_flops(result), predicted->flops, any_flops) : Cell{},
           predicted ? beside(measured_bytes(result), predicted->bytes, any_bytes) : Cell{},
           bytes_verdict(result), outcome(result)},
          join({result.assessment.why,
                result.excuse.empty() ? "" : "the spec allows it: " + result.excuse},
               "; "),
          &result};
}

Table run_table(const Report& report, Medium medium) {
  const auto any = [&](auto reading) {
    return std::ranges::any_of(report.cases, [&](const auto& c) { return reading(c).has_value(); });
  };
  const bool flops = any(measured_flops);
  const bool bytes = any(measured_bytes);
  Table table{{{"case"},
               {"dtype"},
               {"time", "µs", true},
               {"torch", "µs", true, /*spare=*/2},
               {"speed", "of torch", true, 0, /*page_only=*/true},
               {"floor", "µs", true, /*spare=*/4},
               medium == Medium::page ? Table::Column{"speed", "of floor", true}
                                      : Table::Column{"% of", "floor", true},
               {"FLOPs", flops ? "meas./pred." : "predicted", true, /*spare=*/3},
               {"bytes", bytes ? "meas./pred." : "predicted", true, /*spare=*/1},
               {"bytes", medium == Medium::page ? "verdict" : ""},
               {"result"}}};
  std::map<std::string, int> cases_of;
  for (const CaseResult& result : report.cases) ++cases_of[result.op];
  std::map<std::string, std::pair<std::size_t, std::size_t>> passed_and_failed;
  for (const CaseResult& result : report.cases) {
    if (result.status == Status::skipped && (!result.workload || result.code == Code::spec_only)) {
      continue;
    }
    Table::Group& group = group_named(table, result.op);
    if (result.workload || result.cost.time || cases_of[result.op] == 1) {
      group.rows.push_back(run_row(result, flops, bytes));
      continue;
    }
    auto& [good, bad] = passed_and_failed[result.op];
    ++(passed(result) ? good : bad);
    group.footer = word(counted(good, "generated case") + " passed");
    if (bad > 0)
      group.footer = word(fmt::format("{}, {} FAILED", group.footer.text, bad), Tone::bad);
  }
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
               {"outputs"}}};
  for (const CaseResult& result : report.cases) {
    const auto& work = result.predicted;
    const Cell intensity =
        work && work->bytes > 0
            ? number(static_cast<double>(work->flops) / static_cast<double>(work->bytes))
            : Cell{};
    group_named(table, result.op)
        .rows.push_back(
            {{word(case_name(result)), word(info(result.dtype).name),
              work ? exact(work->flops) : Cell{}, work ? exact(work->bytes) : Cell{}, intensity,
              result.predicted_us ? number(*result.predicted_us) : Cell{}, outputs(result)},
             failed(result) ? result.reason : "",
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

void make_notes_a_column(Table& table) {
  table.columns.push_back({"why"});
  for (Table::Group& group : table.groups) {
    for (Table::Row& row : group.rows) row.cells.push_back(word(std::exchange(row.note, "")));
  }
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
  if (medium == Medium::page) make_notes_a_column(table);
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
