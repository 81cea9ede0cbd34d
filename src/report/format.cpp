#include "report/format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cwchar>

namespace poolcheck::report {
namespace {

/// These reorder or break the text around them.
bool rearranges(wchar_t code) {
  return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

Glyph escape(std::string text) {
  const auto columns = static_cast<int>(text.size());
  return {std::move(text), columns};
}

Glyph escape_byte(char byte) {
  if (byte == '\n') return escape("\\n");
  if (byte == '\t') return escape("\\t");
  return escape(fmt::format("\\x{:02x}", static_cast<unsigned char>(byte)));
}

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

/// A report shows a tab or a stray byte as an escape, which between plain quotes would paste as
/// other text. `$'...'` has the shell read escapes.
std::string escaped_word(std::string_view text) {
  std::string result = "$'";
  for (const char byte : text) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\';
    result +=
        plain ? std::string(1, byte) : fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  }
  return result + "'";
}

}  // namespace

std::vector<Glyph> glyphs(std::string_view text) {
  // Output is UTF-8 whatever the user's locale.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  std::vector<Glyph> result;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t code = 0;
    std::size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
    if (bytes == 0 || bytes > text.size() || code < ' ') {
      bytes = 1;
      result.push_back(escape_byte(text.front()));
    } else if (wcwidth(code) < 0 || rearranges(code)) {
      result.push_back(escape(fmt::format("\\u{:04x}", static_cast<unsigned>(code))));
    } else {
      result.push_back({std::string(text.substr(0, bytes)), wcwidth(code)});
    }
    text.remove_prefix(bytes);
  }
  uselocale(before);
  return result;
}

std::string printable(std::string_view text) {
  if (is_plain(text)) return std::string(text);
  std::string result;
  for (const Glyph& glyph : glyphs(text)) result += glyph.text;
  return result;
}

int width(std::string_view text) {
  if (is_plain(text)) return static_cast<int>(text.size());
  int columns = 0;
  for (const Glyph& glyph : glyphs(text)) columns += glyph.width;
  return columns;
}

std::vector<std::string> lines(std::string_view text) {
  std::vector<std::string> result;
  while (!text.empty()) {
    std::string line(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.pop_back();
    std::ranges::replace(line, '\t', ' ');
    result.push_back(printable(line));
  }
  return result;
}

std::vector<std::string> wrap(std::string_view text, int columns) {
  std::vector<std::string> result;
  for (const std::string& whole : lines(text)) {
    std::string line;
    int used = 0;
    for (const Glyph& glyph : glyphs(whole)) {
      if (used + glyph.width > columns) {
        const std::size_t space = glyph.text == " " ? line.size() : line.rfind(' ');
        const bool at_space = space != std::string::npos && space > 0;
        result.push_back(at_space ? line.substr(0, space) : line);
        line.erase(0, at_space ? space + 1 : line.size());
        used = width(line);
        if (glyph.text == " ") continue;
      }
      line += glyph.text;
      used += glyph.width;
    }
    result.push_back(line);
  }
  return result;
}

std::string markup(std::string_view text) {
  std::string result;
  for (const char byte : fmt::to_string(fmt::join(lines(text), "\n"))) {
    switch (byte) {
      case '&':
        result += "&amp;";
        break;
      case '<':
        result += "&lt;";
        break;
      case '>':
        result += "&gt;";
        break;
      case '"':
        result += "&quot;";
        break;
      default:
        result += byte;
    }
  }
  return result;
}

std::string shell_word(std::string_view text) {
  const auto needs_no_quotes = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || std::string_view("_-+./:,@").find(byte) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, needs_no_quotes)) return std::string(text);
  if (printable(text) != text) return escaped_word(text);
  std::string result = "'";
  for (const char byte : text) result += byte == '\'' ? "'\\''" : std::string(1, byte);
  return result + "'";
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (!part.empty() && !result.empty()) result += separator;
    result += part;
  }
  return result;
}

std::string some_of(const std::vector<std::string>& names, std::size_t shown) {
  if (names.size() <= shown) return join(names, ", ");
  return fmt::format("{} and {} more", fmt::join(names.data(), names.data() + shown, ", "),
                     names.size() - shown);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string rounded(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

std::string abbreviated(double value, bool keep_zeros) {
  if (std::abs(value) < 999.5) return fmt::format("{:.3g}", value);
  std::string_view prefixes = "kMGTPE";
  value /= 1000;
  while (std::abs(value) >= 999.5 && prefixes.size() > 1) {
    value /= 1000;
    prefixes.remove_prefix(1);
  }
  return (keep_zeros ? rounded(value) : fmt::format("{:.3g}", value)) + prefixes.front();
}

std::string in_ulps(double ulps) {
  return (ulps < 1e5 ? rounded(ulps) : fmt::format("{:.2g}", ulps)) + " ulps";
}

std::string type_and_shape(const TensorDesc& tensor) {
  if (!tensor.present) return "None";
  return fmt::format("{} [{}]", info(tensor.dtype).name, fmt::join(tensor.shape, ", "));
}

}  // namespace poolcheck::report
