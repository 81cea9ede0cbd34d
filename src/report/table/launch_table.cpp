#include "report/table/launch_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cost/launches.hpp"
#include "report/failures.hpp"
#include "report/format.hpp"
#include "report/table/cells.hpp"

namespace poolcheck::report {
namespace {

using Cell = Table::Cell;
using namespace cells;

// A terminal is for a glance: the page and the JSON have every launch.
constexpr std::size_t kMostCasesInTerminal = 4;
constexpr std::size_t kMostRowsInTerminal = 24;
constexpr int kLongestNameInTerminal = 34;

Table::Row row_of(const cost::Launch& launch, const cost::LaunchCounts& counts, bool first,
                  Medium medium) {
  const std::string name = cost::readable_name(launch.name);
  Table::Row row{{word(medium == Medium::page ? name : shortened(name, kLongestNameInTerminal)),
                  first ? Cell{} : number(launch.gap_us), number(launch.us), count(counts.flops),
                  count(counts.read), count(counts.written)}};
  if (const auto& used = launch.resources) {
    row.cells.insert(row.cells.end(),
                     {exact(used->blocks), exact(used->threads), exact(used->registers),
                      count(used->shared_bytes), percent(used->occupancy)});
  }
  constexpr std::size_t kColumns = 11;
  row.cells.resize(kColumns);
  return row;
}

Table::Group group_of(const CaseResult& result, Medium medium) {
  const cost::Timing& time = *result.cost.time;
  const std::vector<cost::LaunchCounts> counts = cost::counts_along_timeline(result.cost);
  const std::size_t all = time.timeline.size();
  const std::size_t shown = medium == Medium::page ? all : std::min(all, kMostRowsInTerminal);
  Table::Group group{case_title(result)};
  double sum_us = 0;
  for (std::size_t i = 0; i < all; ++i) {
    if (i < shown) group.rows.push_back(row_of(time.timeline[i], counts[i], i == 0, medium));
    sum_us += time.timeline[i].us;
  }
  const std::string overlap = rounded(sum_us - time.median_us);
  group.footer =
      word(join({fmt::format("{} {} in {} µs", all, all == 1 ? "launch" : "launches",
                             rounded(time.median_us)),
                 all > 1 ? fmt::format("{} µs of gaps", rounded(time.gap_us)) : "",
                 sum_us > 1.01 * time.median_us ? overlap + " µs of overlap counted once" : "",
                 shown < all ? fmt::format("the first {} shown", shown) : ""},
                ", "),
           Tone::faint);
  return group;
}

}  // namespace

Table launch_table(const Report& report, Medium medium) {
  std::vector<const CaseResult*> cases;
  for (const CaseResult& result : report.cases) {
    if (result.cost.time && !result.cost.time->timeline.empty()) cases.push_back(&result);
  }
  if (medium == Medium::terminal && cases.size() > 1) {
    // A memset that clears a kernel's flags is not worth a table.
    std::erase_if(cases, [](const CaseResult* result) {
      return std::ranges::count_if(result->cost.time->timeline, [](const cost::Launch& launch) {
               return launch.resources.has_value();
             }) < 2;
    });
    if (cases.size() > kMostCasesInTerminal) cases.clear();
  }
  if (cases.empty()) return {};
  Table table{{{"launch"},
               {"gap", "µs", true},
               {"time", "µs", true},
               {"FLOPs", "", true},
               {"read", "bytes", true},
               {"wrote", "bytes", true},
               {"blocks", "", true, /*spare=*/1},
               {"threads", "", true, /*spare=*/2},
               {"regs", "", true},
               {"shared", "bytes", true},
               {"occu-", "pancy", true}}};
  if (medium == Medium::page) table.columns.back() = {"occupancy", "", true};
  for (const CaseResult* result : cases) table.groups.push_back(group_of(*result, medium));
  return table;
}

}  // namespace poolcheck::report
