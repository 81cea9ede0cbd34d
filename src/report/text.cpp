#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "report/format.hpp"
#include "report/phase_table.hpp"
#include "report/printers.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "report/table/cost_summary.hpp"
#include "report/table/launch_table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

constexpr int kNarrowestText = 50;
constexpr int kGap = 2;

std::string in_color(const std::string& text, Tone tone, bool color) {
  constexpr std::array kCodes{"", "32", "33", "1;31", "2", "1"};
  if (!color || tone == Tone::plain || text.empty()) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(tone)), text);
}

std::string spaces(int count) { return std::string(std::max(count, 0), ' '); }

/// The source line and, under it, a caret and tildes. Of a long line, the part around the caret.
std::pair<std::string, std::string> excerpt(const Diagnostic& diagnostic, int room) {
  constexpr int kEllipsis = 3;
  std::string source = diagnostic.source_line;
  while (source.ends_with('\n') || source.ends_with('\r')) source.pop_back();
  std::vector<Glyph> line = glyphs(source);
  for (Glyph& glyph : line) {
    if (glyph.text == "\\t") glyph = {"    ", 4};
  }
  const auto size = std::ssize(line);
  const auto caret = std::clamp<std::ptrdiff_t>(diagnostic.location.column - 1, 0, size);
  auto first = caret;
  auto last = caret;
  int used = 2 * kEllipsis;
  // A third of the room goes to what leads up to the caret, and then any that is left over.
  while (first > 0 && used + line[first - 1].width <= room / 3) used += line[--first].width;
  while (last < size && used + line[last].width <= room) used += line[last++].width;
  while (first > 0 && used + line[first - 1].width <= room) used += line[--first].width;

  std::string text = first > 0 ? "..." : "";
  int before = first > 0 ? kEllipsis : 0;
  int marked = 0;
  for (auto index = first; index < last; ++index) {
    text += line[index].text;
    if (index < caret) before += line[index].width;
    if (index >= caret && index - caret < diagnostic.location.length) marked += line[index].width;
  }
  if (last < size) text += "...";
  return {text, spaces(before) + "^" + std::string(std::max(marked - 1, 0), '~')};
}

/// A shell command in lines that can still be pasted: broken only between its words, and never
/// after a flag.
std::vector<std::string> wrap_command(const std::string& command, int columns) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char byte : printable(command)) {
    if (byte == '\'' && (quoted || !words.back().ends_with('\\'))) quoted = !quoted;
    const bool lone_flag =
        words.back().starts_with("--") && words.back().find(' ') == std::string::npos;
    if (byte == ' ' && !quoted && !lone_flag) {
      words.emplace_back();
    } else {
      words.back() += byte;
    }
  }
  std::vector<std::string> result(1);
  for (const std::string& word : words) {
    if (!result.back().empty() && width(result.back()) + width(word) + 3 > columns) {
      result.back() += " \\";
      result.emplace_back();
    }
    result.back() = join({result.back(), word}, " ");
  }
  return result;
}

std::string superscript(std::size_t number) {
  constexpr std::array kDigits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text;
  for (const char digit : std::to_string(number)) text += kDigits.at(digit - '0');
  return text;
}

/// Rows often share a note, so it becomes a footnote to their last cells. Empty cells get a dash.
std::vector<std::string> number_notes(Table::Group& group) {
  std::vector<std::string> notes;
  for (Table::Row& row : group.rows) {
    for (Table::Cell& cell : row.cells) {
      if (cell.text.empty()) cell = {"-", {}, Tone::faint};
    }
    if (row.note.empty()) continue;
    const std::size_t index = std::ranges::find(notes, row.note) - notes.begin();
    if (index == notes.size()) notes.push_back(row.note);
    row.cells.back().text += superscript(index + 1);
  }
  for (std::size_t i = 0; i < notes.size(); ++i) notes[i].insert(0, superscript(i + 1) + ' ');
  return notes;
}

class TextPrinter {
 public:
  explicit TextPrinter(const TextStyle& style)
      : color_(style.color),
        table_columns_(std::max(style.columns, kNarrowestText)),
        columns_(std::min(table_columns_, kWidestText)) {}

  std::string print(const Report& report) && {
    paragraph(device_line(report), 0, Tone::faint);
    blank_line();
    print_table(table_of(report, Medium::terminal));
    blank_line();
    print_table(launch_table(report));
    blank_line();
    print_table(phase_table(report));
    blank_line();
    for (const auto& [figure, meaning] : cost_headlines(report))
      paragraph(join({figure, meaning}, " "), 0);
    for (const std::string& remark : remarks(report)) paragraph(remark, 0);
    blank_line();
    for (const Diagnostic& diagnostic : readable_findings(report)) {
      out_ += render_diagnostic(diagnostic, {color_, columns_});
    }
    for (const FailureKind& kind : failure_kinds(report)) {
      for (const CaseResult* result : kind.explained) print_failure(*result);
      blank_line();
      paragraph(kind.others, 0);
    }
    blank_line();
    paragraph(summary(report), 0,
              exit_status(report) == ExitStatus::passed ? Tone::good : Tone::bad);
    return std::move(out_);
  }

 private:
  void blank_line() {
    if (!out_.empty() && !out_.ends_with("\n\n")) out_ += '\n';
  }

  void paragraph(const std::string& text, int indent, Tone tone = Tone::plain) {
    for (const std::string& line : wrap(text, columns_ - indent)) {
      out_ += spaces(indent) + in_color(line, tone, color_) + '\n';
    }
  }

  /// The first column gives way when the others need the room; so does a last column of text.
  /// False if the table is still too wide.
  bool fit_columns(const Table& table) {
    constexpr int kNarrowestFirst = 20;
    widths_.clear();
    for (const Table::Column& column : table.columns) {
      widths_.push_back(std::max(width(column.title), width(column.unit)));
    }
    for (const Table::Group& group : table.groups) {
      for (const Table::Row& row : group.rows) {
        for (std::size_t i = 0; i < widths_.size(); ++i) {
          widths_[i] = std::max(widths_[i], width(row.cells[i].text));
        }
      }
    }
    int room = table_columns_ - indent_;
    for (std::size_t i = 1; i < widths_.size(); ++i) room -= kGap + widths_[i];
    widths_.front() = std::min(widths_.front(), std::max(room, kNarrowestFirst));
    return widths_.front() <= room;
  }

  /// Takes columns out until the rest fit. Gives their titles.
  std::vector<std::string> fit_table(Table& table) {
    std::vector<std::string> left_out;
    while (!table.columns.empty() && !fit_columns(table)) {
      const auto column = std::ranges::max_element(table.columns, {}, &Table::Column::spare);
      if (column->spare == 0) break;
      left_out.push_back(column->title);
      table.erase_column(column - table.columns.begin());
    }
    return left_out;
  }

  void print_row(const Table& table, const std::vector<Table::Cell>& cells) {
    std::string line;
    int used = 0;
    int column_start = indent_;
    for (std::size_t i = 0; i < cells.size(); column_start += widths_[i++] + kGap) {
      const std::string text = printable(cells[i].text);
      if (text.empty()) continue;
      const int start = column_start + (table.columns[i].numeric ? widths_[i] - width(text) : 0);
      if (width(text) > widths_[i] || start + width(text) > table_columns_) {
        // What does not fit gets lines of its own, so that nothing is cut off.
        if (used > 0) out_ += std::exchange(line, "") + '\n';
        used = 0;
        paragraph(text, i == 0 ? indent_ : indent_ + 2 * kGap, cells[i].tone);
        continue;
      }
      line += spaces(start - used) + in_color(text, cells[i].tone, color_);
      used = start + width(text);
    }
    if (used > 0) out_ += line + '\n';
  }

  void print_header(const Table& table) {
    for (const auto part : {&Table::Column::title, &Table::Column::unit}) {
      std::vector<Table::Cell> cells;
      cells.reserve(table.columns.size());
      for (const auto& column : table.columns) cells.push_back({column.*part, {}, Tone::faint});
      print_row(table, cells);
    }
  }

  void print_table(Table table) {
    // On a long table the header comes again, about once a screen.
    constexpr std::size_t kRowsToAHeader = 40;
    if (table.groups.empty()) return;
    indent_ = table.groups.front().name.empty() ? 0 : kGap;
    std::vector<std::vector<std::string>> footnotes;
    footnotes.reserve(table.groups.size());
    for (Table::Group& group : table.groups) footnotes.push_back(number_notes(group));
    const std::vector<std::string> left_out = fit_table(table);
    std::size_t since_header = kRowsToAHeader;
    for (std::size_t index = 0; index < table.groups.size(); ++index) {
      const Table::Group& group = table.groups[index];
      if (since_header >= kRowsToAHeader) {
        blank_line();
        print_header(table);
        since_header = 0;
      }
      paragraph(printable(group.name), 0, Tone::strong);
      for (const Table::Row& row : group.rows) print_row(table, row.cells);
      paragraph(group.footer.text, indent_, group.footer.tone);
      for (const std::string& note : footnotes[index]) paragraph(note, indent_, Tone::warn);
      since_header += group.rows.size() + footnotes[index].size() + 2;
    }
    if (left_out.empty()) return;
    paragraph("A wider terminal or the HTML page also shows: " + join(left_out, ", "), 0,
              Tone::faint);
  }

  void print_failure(const CaseResult& result) {
    constexpr int kLabel = 12;
    blank_line();
    paragraph(fmt::format("{} [{}]", printable(case_title(result)), case_outcome(result)), 0,
              Tone::bad);
    for (const auto& [label, text] : explain(result)) {
      std::string lead = in_color(fmt::format("  {:{}}", label, kLabel - 2), Tone::faint, color_);
      const auto wrapped = label == kRerunLabel ? wrap_command(text, columns_ - kLabel)
                                                : wrap(text, columns_ - kLabel);
      for (const std::string& line : wrapped) {
        out_ += std::exchange(lead, spaces(kLabel)) + line + '\n';
      }
    }
  }

  bool color_;
  int table_columns_;
  int columns_;  ///< For all but tables.
  std::string out_;
  int indent_ = 0;
  std::vector<int> widths_;
};

}  // namespace

std::string render_diagnostic(const Diagnostic& diagnostic, const TextStyle& style) {
  const bool color = style.color;
  constexpr std::array kTones{Tone::bad, Tone::warn, Tone::faint};
  const Tone tone = kTones.at(static_cast<std::size_t>(diagnostic.severity));
  const Location& at = diagnostic.location;
  std::string out =
      fmt::format("{}: {} [{}]\n",
                  join({in_color(printable(place_of(at)), Tone::strong, color),
                        in_color(std::string(name(diagnostic.severity)), tone, color)},
                       ": "),
                  fmt::join(lines(message_of(diagnostic)), "\n    "), printable(diagnostic.code));
  if (at.line > 0 && !diagnostic.source_line.empty()) {
    const std::string gutter = fmt::format("{:5} | ", at.line);
    const auto [text, caret] =
        excerpt(diagnostic, std::min(style.columns, kWidestText) - width(gutter));
    out += gutter + text + '\n';
    if (at.column > 0)
      out += spaces(width(gutter) - 2) + "| " + in_color(caret, tone, color) + '\n';
  }
  if (!diagnostic.fix.empty()) {
    out += fmt::format("  {} {}\n", in_color("fix:", Tone::good, color),
                       fmt::join(lines(diagnostic.fix), "\n       "));
  }
  return out;
}

std::string render_text(const Report& report, const TextStyle& style) {
  return TextPrinter(style).print(report);
}

}  // namespace poolcheck::report
