#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "spec/expr/syntax.hpp"

namespace poolcheck::spec {

class Source;

/// A string's value, and where the file spells it.
struct Text {
  std::string value;
  std::size_t offset = 0;
  const Source* file = nullptr;  ///< An entry may have parts from several files.
};

/// A spec file's text, in UTF-8 with \n line ends. Columns count characters.
class Source {
 public:
  Source(std::string path, std::string_view bytes);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }

  [[nodiscard]] Location locate(std::size_t offset, std::size_t length = 1) const;
  /// Where a part of a string's value is written, through quotes, escapes and folded lines.
  [[nodiscard]] Location locate(const Text& text, expr::Span span) const;
  [[nodiscard]] Location locate(const Text& text) const {
    return locate(text, {0, text.value.size()});
  }

  /// A finding with its source line, and the severity that `code` usually has.
  [[nodiscard]] Diagnostic diagnostic(std::string_view code, const Location& where, std::string op,
                                      std::string message, std::string fix) const;

 private:
  [[nodiscard]] std::size_t content_start(std::size_t offset) const;
  [[nodiscard]] std::string_view line(std::size_t index) const;

  std::string path_;
  std::string text_;
  std::vector<std::size_t> line_starts_;
};

}  // namespace poolcheck::spec
