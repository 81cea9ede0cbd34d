#include "spec/expr/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

namespace poolcheck::spec::expr {
namespace {

constexpr auto kLongMarks = std::to_array<std::string_view>(
    {"...", "**", "//", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"});

struct Habit {
  std::string_view token;
  std::string_view fix;
};
constexpr auto kHabits = std::to_array<Habit>({
    {"=", "compare with '=='; arguments go by position"},
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"!", "write 'not'"},
    {"?", "write 'a if condition else b'"},
});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_word_part(char c) { return is_letter(c) || is_digit(c); }

std::size_t number_length(std::string_view rest) {
  std::size_t size = 1;
  const auto is_exponent_sign = [&] {
    return (rest[size] == '+' || rest[size] == '-') && !rest.starts_with("0x") &&
           (rest[size - 1] == 'e' || rest[size - 1] == 'E');
  };
  while (size < rest.size() &&
         (is_word_part(rest[size]) || rest[size] == '.' || is_exponent_sign())) {
    ++size;
  }
  return size;
}

Token token_at(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  const auto token = [&](Token::Kind kind, std::size_t size) {
    return Token{kind, rest.substr(0, size), {at, at + size}};
  };
  const char first = rest[0];
  if (is_letter(first)) {
    return token(Token::Kind::word, std::ranges::find_if_not(rest, is_word_part) - rest.begin());
  }
  if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return token(Token::Kind::number, number_length(rest));
  }
  if (first == '\'' || first == '"') {
    const std::size_t close = rest.find(first, 1);
    if (close == std::string_view::npos) {
      throw Error("this string is not closed", {at, at + 1}, "add the closing quote");
    }
    return token(Token::Kind::string, close + 1);
  }
  if (static_cast<unsigned char>(first) >= 0x80) {
    throw Error("this character is not ASCII", {at, at + 1},
                "retype it: word processors change quotes, dashes and spaces");
  }
  for (const std::string_view mark : kLongMarks) {
    if (first == mark[0] && rest.starts_with(mark)) return token(Token::Kind::mark, mark.size());
  }
  return token(Token::Kind::mark, 1);
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  if (text.size() > kMaxLength) {
    throw Error(
        fmt::format("the expression is longer than {} bytes, which is the limit", kMaxLength),
        {0, 1}, "split it into named parts", true);
  }
  constexpr std::string_view kSpace = " \t\r\n";
  std::vector<Token> tokens;
  std::size_t at = text.find_first_not_of(kSpace);
  while (at != std::string_view::npos) {
    if (text[at] == '#') {
      at = text.find('\n', at);
    } else {
      at = tokens.emplace_back(token_at(text, at)).span.end;
    }
    at = text.find_first_not_of(kSpace, at);
  }
  const std::size_t end = tokens.empty() ? 0 : tokens.back().span.end;
  tokens.push_back({Token::Kind::end, {}, {end, end}});
  return tokens;
}

Value value_of(const Token& token) {
  if (token.kind == Token::Kind::string) {
    if (token.text.find('\\') != std::string_view::npos) {
      throw Error("escapes in strings are not supported", token.span, "remove the backslash");
    }
    return Value(std::string(token.text.substr(1, token.text.size() - 2)));
  }
  std::string digits(token.text);
  std::erase(digits, '_');
  const bool hex = digits.starts_with("0x");
  const char* end = digits.data() + digits.size();
  if (digits.starts_with('0') && std::ranges::all_of(digits, is_digit) &&
      digits.find_first_not_of('0') != std::string::npos) {
    throw Error("an integer cannot start with 0", token.span,
                "remove the zero, and any comma between thousands");
  }
  std::int64_t integer = 0;
  const auto read = std::from_chars(digits.data() + (hex ? 2 : 0), end, integer, hex ? 16 : 10);
  if (read.ptr == end && read.ec == std::errc()) return Value(integer);
  if (read.ptr == end && read.ec == std::errc::result_out_of_range) {
    throw Error("this integer does not fit in 64 bits", token.span, "use a smaller number", true);
  }
  char* stop = nullptr;
  const double real = std::strtod(digits.c_str(), &stop);
  if (stop == end && !hex) return Value(real);
  throw Error(fmt::format("'{}' is not a number", token.text), token.span,
              "a product needs its '*', as in '2 * N'");
}

bool is_identifier(std::string_view text) {
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, is_word_part);
}

const Token& TokenReader::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenReader::take() {
  const Token& token = peek();
  if (token.kind != Token::Kind::end) ++next_;
  return token;
}

bool TokenReader::accept(std::string_view text) {
  if (tokens_[next_].text != text) return false;
  ++next_;
  return true;
}

void TokenReader::expect(std::string_view text) {
  if (!accept(text)) unexpected(fmt::format("'{}'", text));
}

const Token& TokenReader::expect_word(std::string_view what) {
  if (peek().kind != Token::Kind::word) unexpected(what);
  return take();
}

void TokenReader::expect_end() const {
  if (peek().kind != Token::Kind::end) unexpected("an operator or the end");
}

void TokenReader::unexpected(std::string_view wanted) const {
  const Token& token = peek();
  if (token.kind == Token::Kind::end) {
    throw Error(fmt::format("expected {}, but the text ends here", wanted), token.span,
                fmt::format("add {}", wanted));
  }
  const auto* habit = std::ranges::find(kHabits, token.text, &Habit::token);
  throw Error(fmt::format("expected {}, not '{}'", wanted, token.text), token.span,
              habit != kHabits.end()
                  ? std::string(habit->fix)
                  : fmt::format("remove '{}', or add what is missing before it", token.text));
}

}  // namespace poolcheck::spec::expr
