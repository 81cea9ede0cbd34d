#include "spec/source.hpp"

#include <algorithm>
#include <locale>

#include "spec/codes.hpp"

namespace poolcheck::spec {
namespace {

/// A line past this is no use under a caret, and counting its characters for each node is slow.
constexpr std::size_t kLongestLine = 4096;

/// What does not convert ends in a NUL, which the YAML reader reports at its place.
std::string from_utf16(std::string_view bytes) {
  const bool little_endian = bytes[0] == '\xFF';
  std::u16string units(bytes.size() / 2, u'\0');
  for (std::size_t i = 0; i < units.size() * 2; ++i) {
    units[i / 2] |= static_cast<unsigned char>(bytes[i]) << ((i % 2 == 1) == little_endian ? 8 : 0);
  }
  std::u8string text(units.size() * 3 + 1, u8'\0');
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  std::mbstate_t state{};
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), units.data() + units.size(), read, text.data(),
           text.data() + text.size(), written);
  const bool whole = 2 * (read - units.data()) == std::ssize(bytes);
  return {text.data(), whole ? written : written + 1};
}

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n'; }

int characters(std::string_view text) {
  if (text.size() > kLongestLine) return static_cast<int>(text.size());
  return static_cast<int>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

Source::Source(std::string path, std::string_view bytes) : path_(std::move(path)), line_starts_{0} {
  std::string converted;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    bytes = converted = from_utf16(bytes);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  text_.reserve(bytes.size());
  char previous = '\0';
  for (const char c : bytes) {
    if (c != '\r' && c != '\n') {
      text_ += c;
    } else if (c == '\r' || previous != '\r') {
      text_ += '\n';
      line_starts_.push_back(text_.size());
    }
    previous = c;
  }
}

std::string_view Source::line(std::size_t index) const {
  const std::size_t end =
      index + 1 < line_starts_.size() ? line_starts_[index + 1] - 1 : text_.size();
  return std::string_view(text_).substr(line_starts_[index], end - line_starts_[index]);
}

Location Source::locate(std::size_t offset, std::size_t length) const {
  offset = std::min(offset, text_.size());
  const std::size_t index =
      std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin() - 1;
  const std::string_view whole = line(index);
  const std::size_t column = offset - line_starts_[index];
  return {path_, static_cast<int>(index) + 1, characters(whole.substr(0, column)) + 1,
          std::max(1, characters(whole.substr(column, length)))};
}

std::size_t Source::content_start(std::size_t offset) const {
  constexpr std::string_view kSpace = " \t\n";
  const auto at = [&] { return offset < text_.size() ? text_[offset] : '\0'; };
  while (at() == '&' || at() == '!') {
    offset = text_.find_first_not_of(kSpace, text_.find_first_of(kSpace, offset));
  }
  if (at() == '>' || at() == '|') offset = text_.find('\n', offset);
  if (at() == '"' || at() == '\'') ++offset;
  return std::min(offset, text_.size());
}

Location Source::locate(const Text& text, expr::Span span) const {
  if (text.file && text.file != this) return text.file->locate(text, span);
  // The file holds the value's visible characters in order, with quoting and folding between.
  std::size_t next = content_start(text.offset);
  std::size_t begin = std::string::npos;
  for (std::size_t i = 0; i < std::min(span.end, text.value.size()); ++i) {
    if (is_space(text.value[i])) continue;
    // Only an escape such as \u00e9 hides a character; the string's start must do then.
    const std::size_t found =
        std::string_view(text_).substr(0, next + kLongestLine).find(text.value[i], next);
    if (found == std::string::npos) return locate(text.offset);
    if (i >= span.begin) begin = std::min(begin, found);
    next = found + 1;
  }
  return begin == std::string::npos ? locate(next) : locate(begin, next - begin);
}

Diagnostic Source::diagnostic(std::string_view code, const Location& where, std::string op,
                              std::string message, std::string fix) const {
  const Code* known = find_code(code);
  const bool here = where.line > 0 && where.line <= std::ssize(line_starts_);
  return {.severity = known ? known->severity : Severity::error,
          .code = std::string(code),
          .location = where,
          .op = std::move(op),
          .message = std::move(message),
          .fix = std::move(fix),
          .source_line = std::string(here ? line(where.line - 1).substr(0, kLongestLine) : "")};
}

}  // namespace poolcheck::spec
