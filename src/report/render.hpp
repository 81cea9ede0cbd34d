#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "report/result.hpp"

namespace poolcheck::report {

enum class Format : std::uint8_t { text, json, github, markdown, junit, csv, html, svg };

/// By the names that `--format` takes. Every format serves every command.
const std::map<std::string, Format>& formats();

/// Paragraphs are no wider than this on any terminal.
inline constexpr int kWidestText = 100;
/// The room for a table in a file or a pipe.
inline constexpr int kColumnsOfFile = 132;

/// How `text` looks.
struct TextStyle {
  bool color = false;
  int columns = kColumnsOfFile;  ///< The terminal's.
};

/// The whole output, ending in a newline unless it is empty.
std::string render(const Report& report, Format format, const TextStyle& style = {});

}  // namespace poolcheck::report
