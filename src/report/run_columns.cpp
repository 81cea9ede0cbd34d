#include "report/run_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "report/failures.hpp"
#include "report/format.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

using Cell = Table::Cell;

/// In ulps, any answer near zero would set the largest error.
std::optional<double> relative_error(const CaseResult& result) {
  std::optional<double> most;
  for (const OutputResult& output : result.outputs) most = std::max(most, output.relative_error);
  return most;
}

/// Some cases' outcomes, added up.
struct Tally {
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::map<Precision, std::size_t> levels;  ///< Of those that passed.
  std::optional<double> relative_error;     ///< Likewise.
  std::string kernel;
};

void add(Tally& tally, const CaseResult& result) {
  if (failed(result)) ++tally.failed;
  if (!passed(result)) return;
  ++tally.passed;
  if (result.precision) ++tally.levels[*result.precision];
  tally.relative_error = std::max(tally.relative_error, relative_error(result));
}

/// "precision float32 in 40, native in 3; relative error up to 0.0021".
std::string describe_accuracy(const Tally& tally) {
  std::vector<std::string> levels;
  levels.reserve(tally.levels.size());
  for (const auto& [level, count] : tally.levels) {
    levels.push_back(count == tally.passed ? std::string(to_string(level))
                                           : fmt::format("{} in {}", to_string(level), count));
  }
  return join({levels.empty() ? "" : "precision " + join(levels, ", "),
               tally.relative_error
                   ? fmt::format("relative error {}{:.2g}",
                                 *tally.relative_error > 0 ? "up to " : "", *tally.relative_error)
                   : ""},
              "; ");
}

std::string describe_generated(const Tally& tally) {
  const std::string accuracy = describe_accuracy(tally);
  std::string text = counted(tally.passed, "generated case") + " passed";
  if (!accuracy.empty()) text += " (" + accuracy + ")";
  if (tally.failed > 0) text += fmt::format(", {} FAILED", tally.failed);
  return join({tally.kernel, text}, ": ");
}

void write_footers(Table& table, const Report& report) {
  std::set<const CaseResult*> in_rows;
  for (const Table::Group& group : table.groups) {
    for (const Table::Row& row : group.rows) in_rows.insert(row.result);
  }
  std::map<std::string, std::map<int, Tally>> by_op_and_kernel;
  for (const CaseResult& result : report.cases) {
    if (result.status == Status::skipped || in_rows.contains(&result)) continue;
    Tally& tally = by_op_and_kernel[result.op][result.kernel_index.value_or(0)];
    if (result.kernel_index) tally.kernel = kernel_name(result);
    add(tally, result);
  }
  for (Table::Group& group : table.groups) {
    for (const auto& [kernel, tally] : by_op_and_kernel[group.name]) {
      group.footer.text = join({group.footer.text, describe_generated(tally)}, "\n");
      if (tally.failed > 0) group.footer.tone = Tone::bad;
    }
  }
}

template <class CellOf>
void insert_column(Table& table, std::ptrdiff_t index, Table::Column column, CellOf cell_of) {
  table.columns.insert(table.columns.begin() + index, std::move(column));
  for (Table::Group& group : table.groups) {
    for (Table::Row& row : group.rows) {
      row.cells.insert(row.cells.begin() + index, cell_of(*row.result));
    }
  }
}

std::ptrdiff_t column_titled(const Table& table, std::string_view title) {
  return std::ranges::find(table.columns, title, &Table::Column::title) - table.columns.begin();
}

Cell level_cell(const CaseResult& result) {
  return result.precision ? Cell{std::string(to_string(*result.precision))} : Cell{};
}

Cell error_cell(const CaseResult& result) {
  const std::optional<double> error = relative_error(result);
  if (!error) return {};
  return {*error == 0 ? "0" : fmt::format("{:.0e}", *error), error};
}

Cell speed_cell(const CaseResult& result) {
  if (!result.comparison) return {};
  const auto& [time, speedup, noise_us, verdict] = *result.comparison;
  if (verdict == "faster") return {rounded(speedup) + "× faster", speedup, Tone::good};
  if (verdict == "slower") return {rounded(1 / speedup) + "× slower", speedup, Tone::warn};
  return {verdict, speedup, Tone::faint};
}

void add_kernel_columns(Table& table) {
  const std::ptrdiff_t time = column_titled(table, "time");
  // The verdict rests on the samples that were taken in turns, so their median is shown.
  for (Table::Group& group : table.groups) {
    for (Table::Row& row : group.rows) {
      if (const auto& comparison = row.result->comparison) {
        row.cells.at(time) = {rounded(comparison->time.median_us), comparison->time.median_us};
      }
    }
  }
  insert_column(table, time + 1, {.title = "against", .unit = "kernel 1"}, speed_cell);
  insert_column(table, time, {.title = "kernel"}, [](const CaseResult& result) {
    return Cell{fmt::format("{}: {}", result.kernel_index.value_or(0) + 1,
                            std::filesystem::path(result.kernel).filename().string())};
  });
}

}  // namespace

void add_run_columns(Table& table, const Report& report) {
  write_footers(table, report);
  const std::ptrdiff_t result = column_titled(table, "result");
  // Where every case meets the tightest level, the line under the table says as much.
  const bool any_looser = std::ranges::any_of(
      report.cases, [](const CaseResult& one) { return one.precision > Precision::float32; });
  constexpr int kFirstToGo = 8;
  insert_column(table, result,
                {.title = "error", .unit = "rel.", .numeric = true, .spare = kFirstToGo},
                error_cell);
  insert_column(table, result, {.title = "precision", .spare = any_looser ? 1 : kFirstToGo},
                level_cell);
  if (std::ranges::any_of(report.cases,
                          [](const CaseResult& one) { return one.kernel_index.has_value(); })) {
    add_kernel_columns(table);
  }
}

std::string describe_passes(const Report& report) {
  std::map<int, Tally> by_kernel;
  for (const CaseResult& result : report.cases) {
    Tally& tally = by_kernel[result.kernel_index.value_or(0)];
    if (result.kernel_index) tally.kernel = "of kernel " + kernel_name(result);
    add(tally, result);
  }
  std::vector<std::string> sentences;
  for (const auto& [kernel, tally] : by_kernel) {
    if (const std::string accuracy = describe_accuracy(tally); !accuracy.empty()) {
      sentences.push_back(
          fmt::format("{}: {}.", join({"Passing cases", tally.kernel}, " "), accuracy));
    }
  }
  return join(sentences, " ");
}

}  // namespace poolcheck::report
