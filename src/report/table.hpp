#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/result.hpp"

namespace poolcheck::report {

enum class Tone : std::uint8_t { plain, good, warn, bad, faint, strong };

/// A report's main table, before any format has escaped it or laid it out.
struct Table {
  struct Column {
    std::string title;
    std::string unit;
    bool numeric = false;
    int spare = 0;  ///< A narrow terminal goes without the highest first, but never without 0.
    bool page_only = false;
  };
  struct Cell {
    std::string text;             ///< Empty where there is no value.
    std::optional<double> value;  ///< To sort by.
    Tone tone = Tone::plain;
  };
  struct Row {
    std::vector<Cell> cells;
    std::string note;
    const CaseResult* result = nullptr;
  };
  /// One op's rows; the gate's table has a single group with no name.
  struct Group {
    std::string name;
    std::vector<Row> rows;
    Cell footer;  ///< Sums up the cases that have no row.
  };

  std::vector<Column> columns;  ///< Only those in which some row has a value.
  std::vector<Group> groups;

  void erase_column(std::ptrdiff_t index);
};

/// A page has room for more columns than a terminal.
enum class Medium : std::uint8_t { terminal, page };

/// Its rows point into the report.
Table table_of(const Report& report, Medium medium);

/// The label, or the id if there is none.
const std::string& case_name(const CaseResult& result);
/// DRAM reads plus stores.
std::optional<std::int64_t> measured_bytes(const CaseResult& result);
std::optional<std::int64_t> measured_flops(const CaseResult& result);

}  // namespace poolcheck::report
