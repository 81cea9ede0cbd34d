#include "report/phase_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "report/failures.hpp"
#include "report/format.hpp"

namespace poolcheck::report {
namespace {

using PhaseSeconds = std::map<std::string, double>;

void add(PhaseSeconds& sum, const PhaseSeconds& more) {
  for (const auto& [phase, seconds] : more) sum[phase] += seconds;
}

Table::Row row_of(const std::string& title, const PhaseSeconds& times, const Table& table) {
  Table::Row row{{{title}}};
  for (std::size_t column = 1; column < table.columns.size(); ++column) {
    const auto found = times.find(table.columns[column].title);
    row.cells.push_back(found == times.end()
                            ? Table::Cell{}
                            : Table::Cell{fmt::format("{:.3f}", found->second), found->second});
  }
  return row;
}

/// The longest phase first; a narrow terminal goes without the shortest.
std::vector<Table::Column> columns_for(const PhaseSeconds& total) {
  std::vector<std::pair<std::string, double>> phases(total.begin(), total.end());
  std::ranges::stable_sort(phases, std::greater(), [](const auto& phase) { return phase.second; });
  std::vector<Table::Column> columns{{.title = "time by phase"}};
  for (const auto& [phase, seconds] : phases) {
    columns.push_back(
        {.title = phase, .unit = "s", .numeric = true, .spare = static_cast<int>(columns.size())});
  }
  return columns;
}

}  // namespace

Table phase_table(const Report& report) {
  PhaseSeconds total;
  for (const CaseResult& result : report.cases) add(total, result.phase_seconds);
  if (total.empty()) return {};
  Table table{.columns = columns_for(total)};
  for (auto result = report.cases.begin(); result != report.cases.end();) {
    Table::Group group{.name = result->op};
    PhaseSeconds others;
    for (; result != report.cases.end() && result->op == group.name; ++result) {
      if (result->workload || result->cost.time) {
        const std::string kernel = result->kernel_index ? kernel_name(*result) : "";
        group.rows.push_back(
            row_of(join({short_title(*result), kernel}, ", "), result->phase_seconds, table));
      } else {
        add(others, result->phase_seconds);
      }
    }
    if (!others.empty()) group.rows.push_back(row_of("other cases", others, table));
    table.groups.push_back(std::move(group));
  }
  table.groups.push_back({.name = "All ops", .rows = {row_of("all workers", total, table)}});
  return table;
}

}  // namespace poolcheck::report
