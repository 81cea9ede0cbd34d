#include "report/page/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cases/case.hpp"
#include "report/format.hpp"

namespace poolcheck::report {
namespace {

/// The escaped name, which may break where a word of it starts: `MaxPool2d`, `FwdOp`.
std::string breakable(std::string_view name) {
  std::string out;
  for (const char byte : markup(printable(name))) {
    const bool starts_word = byte >= 'A' && byte <= 'Z' && !out.empty();
    if (starts_word) out += "<wbr>";
    out += byte;
  }
  return out;
}

std::string cell_html(const Table::Column& column, const Table::Cell& cell) {
  if (cell.text.empty()) return element("td", "–", column.numeric ? "numeric faint" : "faint");
  constexpr int kLongestWord = 13;
  const std::string value = cell.value ? fmt::format(R"( data-value="{}")", *cell.value) : "";
  std::string text = markup(printable(cell.text));
  // "57.1M/57.8M" may take two lines.
  if (const auto slash = text.find('/'); column.numeric && slash != std::string::npos) {
    text.insert(slash, "<wbr>");
  }
  return fmt::format(R"(<td class="{}"{}>{}</td>)",
                     join({column.numeric                    ? "numeric"
                           : width(cell.text) > kLongestWord ? "name"
                                                             : "word",
                           std::string(style_of(cell.tone))},
                          " "),
                     value, text);
}

/// The row's note goes under the text of its first cell.
std::string cells_html(const Table& table, const std::string& group, const Table::Row& row) {
  std::string out = group.empty() ? "" : R"(<td class="name">)" + breakable(group) + "</td>";
  out += fmt::format(R"(<td class="name{}">{}{}</td>)", row.note.empty() ? "" : " noted",
                     markup(printable(row.cells.front().text)),
                     row.note.empty() ? "" : " " + element("small", row.note));
  for (std::size_t i = 1; i < row.cells.size(); ++i)
    out += cell_html(table.columns[i], row.cells[i]);
  return out;
}

std::string head_html(const Table& table, bool with_groups, bool sortable) {
  std::vector<Table::Column> columns = table.columns;
  if (with_groups) columns.insert(columns.begin(), {"op"});
  std::string out = "<thead><tr>";
  for (const Table::Column& column : columns) {
    out += fmt::format(R"(<th scope="col"{0}><{1}>{2} {3}</{1}></th>)",
                       column.numeric ? R"( class="numeric")" : "", sortable ? "button" : "span",
                       markup(column.title), element("small", column.unit));
  }
  return out + "</tr></thead>\n";
}

std::string attributes(const Report& report, const Table::Row& row) {
  const bool flagged = std::ranges::any_of(row.cells, [](const Table::Cell& cell) {
    return cell.tone == Tone::bad || cell.tone == Tone::warn;
  });
  std::string out = flagged ? " data-flagged" : "";
  if (const CaseResult* result = row.result) {
    const std::string call = result->call ? cases::describe(*result->call) : "";
    out += fmt::format(R"( data-case="{}" title="{}")", result - report.cases.data(),
                       markup(join({call, result->path}, "\npath: ")));
  }
  return out;
}

std::string framed(std::string_view id, const std::string& head, const std::string& rows) {
  return fmt::format("<div class=\"scroll\"><table{}>\n{}<tbody>\n{}</tbody></table></div>\n", id,
                     head, rows);
}

}  // namespace

std::string element(std::string_view tag, std::string_view text, std::string_view style) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag,
                     style.empty() ? "" : fmt::format(R"( class="{}")", style), markup(text));
}

std::string_view style_of(Tone tone) {
  constexpr std::array kStyles{"", "good", "warn", "bad", "faint", ""};
  return kStyles.at(static_cast<std::size_t>(tone));
}

std::string main_table_html(const Report& report, const Table& table) {
  if (table.columns.empty()) return "";
  std::string rows;
  for (const Table::Group& group : table.groups) {
    for (const Table::Row& row : group.rows) {
      rows += fmt::format("<tr{}>{}</tr>\n", attributes(report, row),
                          cells_html(table, group.name, row));
    }
  }
  return "<div class=\"controls\" hidden>\n"
         "<input id=\"filter\" type=\"search\" aria-label=\"Filter\" "
         "placeholder=\"Filter by op, label, dtype or verdict\">\n"
         "<label><input id=\"flagged\" type=\"checkbox\"> Only those with findings</label>\n"
         "<output id=\"shown\"></output>\n</div>\n" +
         framed(R"( id="cases")", head_html(table, !table.groups.front().name.empty(), true), rows);
}

std::string table_html(const Table& table) {
  if (table.groups.empty()) return "";
  std::string rows;
  for (const Table::Group& group : table.groups) {
    for (const Table::Row& row : group.rows) {
      rows += "<tr>" + cells_html(table, group.name.empty() ? " " : group.name, row) + "</tr>\n";
    }
  }
  return framed("", head_html(table, true, false), rows);
}

std::string folded_groups_html(const Table& table) {
  std::string out;
  for (const Table::Group& group : table.groups) {
    std::string rows;
    for (const Table::Row& row : group.rows)
      rows += "<tr>" + cells_html(table, "", row) + "</tr>\n";
    out += fmt::format("<details{}><summary>{} {}</summary>\n{}</details>\n",
                       table.groups.size() == 1 ? " open" : "", element("b", printable(group.name)),
                       element("span", group.footer.text, style_of(group.footer.tone)),
                       framed("", head_html(table, false, false), rows));
  }
  return out.empty() ? "" : "<div class=\"folded\">\n" + out + "</div>\n";
}

}  // namespace poolcheck::report
