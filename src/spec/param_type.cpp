#include "spec/param_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/dtype.hpp"
#include "spec/expr/tokens.hpp"
#include "spec/program.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

using Kind = ParamType::Kind;

struct Word {
  std::string_view name;
  Kind kind;
};
constexpr auto kWords = std::to_array<Word>({
    {"int", Kind::integer},
    {"float", Kind::real},
    {"bool", Kind::boolean},
    {"str", Kind::string},
    {"None", Kind::none},
    {"Number", Kind::number},
    {"dict", Kind::dict},
    {"dtype", Kind::dtype},
    {"torch.dtype", Kind::dtype},
    {"torch.device", Kind::string},
    {"tensor", Kind::tensor},
    {"torch.Tensor", Kind::tensor},
    {"tuple", Kind::tuple},
    {"list", Kind::sequence},
    // As Python's `typing` spells them.
    {"Tensor", Kind::tensor},
    {"Tuple", Kind::tuple},
    {"List", Kind::sequence},
    {"Sequence", Kind::sequence},
    {"Optional", Kind::any_of},
    {"Literal", Kind::any_of},
    {"Union", Kind::any_of},
});

constexpr int kMaxNesting = 16;

class TypeParser {
 public:
  TypeParser(std::string_view text, const std::vector<std::string>& records)
      : text_(text), records_(records), tokens_(text) {}

  ParamType whole() {
    ParamType type = alternatives(0);
    tokens_.expect_end();
    return type;
  }

 private:
  ParamType alternatives(int nesting) {
    const expr::Span first = tokens_.peek().span;
    if (nesting > kMaxNesting) {
      throw expr::Error("the type nests too deep", first, "use a flatter type", true);
    }
    ParamType type{.kind = Kind::any_of};
    do {
      type.items.push_back(one(nesting));
    } while (tokens_.accept("|"));
    type.text = since(first.begin);
    return type.items.size() == 1 ? std::move(type.items[0]) : std::move(type);
  }

  ParamType one(int nesting) {
    const expr::Token& first = tokens_.peek();
    if (first.kind == expr::Token::Kind::string && first.text.size() > 2) {
      return {.kind = Kind::string,
              .text = std::string(first.text),
              .only = expr::value_of(tokens_.take()).as_string()};
    }
    if (first.text != "bool" && parse_dtype(first.text))
      return {.kind = Kind::dtype,
              .text = std::string(first.text),
              .only = std::string(tokens_.take().text)};
    const std::size_t begin = tokens_.expect_word("a type").span.begin;
    if (tokens_.accept(".")) tokens_.expect_word("a type");
    ParamType type{.kind = kind_named(begin)};
    if (type.kind == Kind::any_of) {
      if (since(begin) == "Optional") type.items.push_back({.text = "None"});
      tokens_.expect("[");
      do {
        type.items.push_back(alternatives(nesting + 1));
      } while (tokens_.accept(","));
      tokens_.expect("]");
    } else if (type.kind == Kind::tuple || type.kind == Kind::sequence) {
      read_items(type, nesting);
    }
    type.text = since(begin);
    return type;
  }

  void read_items(ParamType& type, int nesting) {
    if (!tokens_.accept("[")) {
      type = {.kind = Kind::sequence, .items = {parse_param_type("int | Number | str | None")}};
      return;
    }
    type.items.push_back(alternatives(nesting + 1));
    while (type.kind == Kind::tuple && tokens_.accept(",")) {
      if (type.items.size() == 1 && tokens_.accept("...")) {
        type.kind = Kind::sequence;
      } else {
        type.items.push_back(alternatives(nesting + 1));
      }
    }
    tokens_.expect("]");
  }

  [[nodiscard]] Kind kind_named(std::size_t begin) const {
    const std::string name = since(begin);
    const auto* found = std::ranges::find(kWords, name, &Word::name);
    if (found != kWords.end()) return found->kind;
    if (std::ranges::count(records_, name) > 0) return Kind::dict;
    std::vector<std::string> names = records_;
    for (const Word& word : kWords) names.emplace_back(word.name);
    throw expr::Error(fmt::format("there is no type '{}'", name), {begin, tokens_.position()},
                      did_you_mean(name, names,
                                   "use int, float, bool, str, None, Number, dtype, tuple[...] or "
                                   "list[...], joined by '|'"));
  }

  [[nodiscard]] std::string since(std::size_t begin) const {
    return std::string(text_.substr(begin, tokens_.position() - begin));
  }

  std::string_view text_;
  const std::vector<std::string>& records_;
  expr::TokenReader tokens_;
};

}  // namespace

bool ParamType::admits(const Literal& value) const {
  const auto* list = value.get<Literal::List>();
  const auto* word = value.get<std::string>();
  switch (kind) {
    case Kind::none:
      return value.is_none();
    case Kind::boolean:
      return value.get<bool>() != nullptr;
    case Kind::integer:
      return value.get<std::int64_t>() != nullptr;
    case Kind::real:
      return value.get<std::int64_t>() || value.get<double>();
    case Kind::number:
      return value.get<std::int64_t>() || value.get<double>() || value.get<bool>();
    case Kind::string:
      return word && (only.empty() || *word == only);
    case Kind::dtype:
      if (!only.empty()) return word && *word == only;
      return word && parse_dtype(word->starts_with("torch.") ? word->substr(6) : *word);
    case Kind::tuple:
      return list && std::ranges::equal(items, *list, &ParamType::admits);
    case Kind::sequence:
      return list &&
             std::ranges::all_of(*list, [&](const Literal& item) { return items[0].admits(item); });
    case Kind::any_of:
      return std::ranges::any_of(items, [&](const ParamType& item) { return item.admits(value); });
    case Kind::dict:
      // A mapping is read as a list of [key, value] pairs.
      return list && std::ranges::all_of(*list, [](const Literal& item) {
               return item.get<Literal::List>() && item.get<Literal::List>()->size() == 2;
             });
    default:
      return false;
  }
}

ParamType parse_param_type(std::string_view text, const std::vector<std::string>& records) {
  return TypeParser(text, records).whole();
}

ParamType parse_param_type(std::string_view text) { return parse_param_type(text, {}); }

}  // namespace poolcheck::spec
