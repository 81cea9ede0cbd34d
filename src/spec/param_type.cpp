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

using TypeKind = ParamType::Kind;

struct Word {
  std::string_view name;
  TypeKind kind;
};
constexpr auto kWords = std::to_array<Word>({
    {"int", TypeKind::integer},
    {"float", TypeKind::real},
    {"bool", TypeKind::boolean},
    {"str", TypeKind::string},
    {"None", TypeKind::none},
    {"Number", TypeKind::number},
    {"dict", TypeKind::dict},
    {"dtype", TypeKind::dtype},
    {"torch.dtype", TypeKind::dtype},
    {"torch.device", TypeKind::string},
    {"tensor", TypeKind::tensor},
    {"torch.Tensor", TypeKind::tensor},
    {"tuple", TypeKind::tuple},
    {"list", TypeKind::sequence},
    // As Python's `typing` spells them.
    {"Tensor", TypeKind::tensor},
    {"Tuple", TypeKind::tuple},
    {"List", TypeKind::sequence},
    {"Sequence", TypeKind::sequence},
    {"Optional", TypeKind::any_of},
    {"Literal", TypeKind::any_of},
    {"Union", TypeKind::any_of},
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
    ParamType type{.kind = TypeKind::any_of};
    do {
      type.items.push_back(one(nesting));
    } while (tokens_.accept("|"));
    type.text = since(first.begin);
    return type.items.size() == 1 ? std::move(type.items[0]) : std::move(type);
  }

  ParamType one(int nesting) {
    const expr::Token& first = tokens_.peek();
    if (first.kind == expr::Token::Kind::string && first.text.size() > 2) {
      return {.kind = TypeKind::string,
              .text = std::string(first.text),
              .only = expr::value_of(tokens_.take()).as_string()};
    }
    if (first.text != "bool" && parse_dtype(first.text))
      return {.kind = TypeKind::dtype,
              .text = std::string(first.text),
              .only = std::string(tokens_.take().text)};
    const std::size_t begin = tokens_.expect_word("a type").span.begin;
    if (tokens_.accept(".")) tokens_.expect_word("a type");
    ParamType type{.kind = kind_named(begin)};
    if (type.kind == TypeKind::any_of) {
      if (since(begin) == "Optional") type.items.push_back({.text = "None"});
      tokens_.expect("[");
      do {
        type.items.push_back(alternatives(nesting + 1));
      } while (tokens_.accept(","));
      tokens_.expect("]");
    } else if (type.kind == TypeKind::tuple || type.kind == TypeKind::sequence) {
      read_items(type, nesting);
    }
    type.text = since(begin);
    return type;
  }

  void read_items(ParamType& type, int nesting) {
    if (!tokens_.accept("[")) {
      type = {.kind = TypeKind::sequence, .items = {parse_param_type("int | Number | str | None")}};
      return;
    }
    type.items.push_back(alternatives(nesting + 1));
    while (type.kind == TypeKind::tuple && tokens_.accept(",")) {
      if (type.items.size() == 1 && tokens_.accept("...")) {
        type.kind = TypeKind::sequence;
      } else {
        type.items.push_back(alternatives(nesting + 1));
      }
    }
    tokens_.expect("]");
  }

  [[nodiscard]] TypeKind kind_named(std::size_t begin) const {
    const std::string name = since(begin);
    const auto* found = std::ranges::find(kWords, name, &Word::name);
    if (found != kWords.end()) return found->kind;
    if (std::ranges::count(records_, name) > 0) return TypeKind::dict;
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
    case TypeKind::none:
      return value.is_none();
    case TypeKind::boolean:
      return value.get<bool>() != nullptr;
    case TypeKind::integer:
      return value.get<std::int64_t>() != nullptr;
    case TypeKind::real:
      return value.get<std::int64_t>() || value.get<double>();
    case TypeKind::number:
      return value.get<std::int64_t>() || value.get<double>() || value.get<bool>();
    case TypeKind::string:
      return word && (only.empty() || *word == only);
    case TypeKind::dtype:
      if (!only.empty()) return word && *word == only;
      return word && parse_dtype(word->starts_with("torch.") ? word->substr(6) : *word);
    case TypeKind::tuple:
      return list && std::ranges::equal(items, *list, &ParamType::admits);
    case TypeKind::sequence:
      return list &&
             std::ranges::all_of(*list, [&](const Literal& item) { return items[0].admits(item); });
    case TypeKind::any_of:
      return std::ranges::any_of(items, [&](const ParamType& item) { return item.admits(value); });
    case TypeKind::dict:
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
