#include "run/arguments.hpp"

#include <algorithm>
#include <charconv>

#include "report/format.hpp"

namespace poolcheck::run {
namespace {

constexpr int kMaxListDepth = 8;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::optional<Literal> parse_scalar(std::string_view word) {
  if (word.empty()) return std::nullopt;
  if (word == "None" || word == "null") return Literal{};
  if (word == "True" || word == "true") return Literal{true};
  if (word == "False" || word == "false") return Literal{false};
  if (const auto integer = parse_number<std::int64_t>(word)) return Literal{*integer};
  // A whole number past 64 bits must not become a float.
  if (word.find_first_not_of("-0123456789") == std::string_view::npos) return std::nullopt;
  if (const auto real = parse_number<double>(word)) return Literal{*real};
  const bool quoted = word.size() > 1 && word.front() == word.back() &&
                      (word.front() == '\'' || word.front() == '"');
  return Literal{std::string(quoted ? word.substr(1, word.size() - 2) : word)};
}

/// Takes one character from the front, after any spaces, if it is the given one.
bool take(std::string_view& rest, char wanted) {
  rest = trimmed(rest);
  if (!rest.starts_with(wanted)) return false;
  rest.remove_prefix(1);
  return true;
}

std::optional<Literal> take_value(std::string_view& rest, int depth) {
  const char closer = take(rest, '[') ? ']' : take(rest, '(') ? ')' : '\0';
  if (closer == '\0') {
    const std::string_view word = rest.substr(0, rest.find_first_of(",[]()"));
    rest.remove_prefix(word.size());
    return parse_scalar(trimmed(word));
  }
  if (depth == kMaxListDepth) return std::nullopt;
  Literal::List items;
  for (bool more = true; !take(rest, closer); more = take(rest, ',')) {
    const std::optional<Literal> item = more ? take_value(rest, depth + 1) : std::nullopt;
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return Literal{items};
}

}  // namespace

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces(1);
  for (const char byte : text) {
    if (separators.find(byte) == std::string_view::npos) {
      pieces.back() += byte;
    } else {
      pieces.emplace_back();
    }
  }
  return pieces;
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : parse_number<std::int64_t>(text);
}

std::optional<Shape> parse_shape(std::string_view text) {
  std::string commas(text);
  std::ranges::replace(commas, 'x', ',');
  const std::optional<Literal> value = parse_value(commas);
  if (!value) return std::nullopt;
  const auto* list = value->get<Literal::List>();
  Shape shape;
  for (const Literal& item : list != nullptr ? *list : Literal::List{*value}) {
    const auto* size = item.get<std::int64_t>();
    if (size == nullptr || *size < 0) return std::nullopt;
    shape.push_back(*size);
  }
  return shape;
}

std::optional<Literal> parse_value(std::string_view text) {
  // As in Python, commas make a list with no brackets around them.
  const std::string bracketed = "[" + std::string(text) + "]";
  std::string_view rest = bracketed;
  std::optional<Literal> list = take_value(rest, 0);
  if (!list || !rest.empty()) return std::nullopt;
  const Literal::List& items = *list->get<Literal::List>();
  if (items.empty()) return std::nullopt;
  if (items.size() == 1 && !trimmed(text).ends_with(',')) return items.front();
  return list;
}

std::string shell_join(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words)
    line += (line.empty() ? "" : " ") + report::shell_word(word);
  return line;
}

}  // namespace poolcheck::run
