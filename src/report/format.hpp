#pragma once

// Numbers and users' text, made fit to show.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::report {

/// One character of a text, as it is shown.
struct Glyph {
  std::string text;
  int width = 1;  ///< In terminal columns.
};

/// Control characters, direction overrides and bytes that are not UTF-8 become escapes like `\x1b`.
std::vector<Glyph> glyphs(std::string_view text);
/// The glyphs' text: always one line.
std::string printable(std::string_view text);
/// The terminal columns that `printable(text)` takes.
int width(std::string_view text);

/// Printable lines, with tabs as spaces.
std::vector<std::string> lines(std::string_view text);
/// `lines`, broken at spaces where possible to fit the columns.
std::vector<std::string> wrap(std::string_view text, int columns);

/// Safe as the text or a quoted attribute of XML and HTML. Line breaks are kept.
std::string markup(std::string_view text);
/// One word of a shell command.
std::string shell_word(std::string_view text);

/// Leaves out the empty parts.
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// The first few, then "and 7 more".
std::string some_of(const std::vector<std::string>& names, std::size_t shown = 3);
/// "1 case", "2 cases".
std::string counted(std::size_t count, std::string_view noun);

/// Three digits or more: 0.86, 13.9, 347, 12040.
std::string rounded(double value);
/// 491904 is 492k, and 2000 is 2k or 2.00k.
std::string abbreviated(double value, bool keep_zeros = false);
/// "0.50 ulps", "3.1e+07 ulps": an error in units of the last place.
std::string in_ulps(double ulps);
/// `float16 [2, 64, 7, 7]`.
std::string type_and_shape(const TensorDesc& tensor);

}  // namespace poolcheck::report
