#include "spec/read/reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "spec/expr/tokens.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

using YamlKind = yaml::Node::Kind;

/// Of a signature, a roofline or a workload: names are searched one by one. Real ones reach 4 KiB.
constexpr std::size_t kMaxPartBytes = std::size_t{64} << 10;

struct Alias {
  std::string_view written;
  std::string_view meant;
};
constexpr auto kDtypeAliases = std::to_array<Alias>({{"fp16", "float16"},
                                                     {"f16", "float16"},
                                                     {"half", "float16"},
                                                     {"bf16", "bfloat16"},
                                                     {"fp32", "float32"},
                                                     {"f32", "float32"},
                                                     {"float", "float32"},
                                                     {"fp64", "float64"},
                                                     {"double", "float64"},
                                                     {"int", "int32"},
                                                     {"long", "int64"}});

std::string describe(const yaml::Node& node) {
  if (node.kind == YamlKind::scalar) return fmt::format("'{:.60}'", node.text.value);
  return node.kind == YamlKind::null       ? "nothing"
         : node.kind == YamlKind::sequence ? "a list"
                                           : "a mapping";
}

/// Which of the keys that the mapping lacks `word` stands for.
const keys::Key* key_meant(const std::string& word, std::span<const keys::Key> known,
                           const Fields& found) {
  std::vector<std::string> absent;
  for (const keys::Key& key : known) {
    if (!found.entry(key.name)) absent.emplace_back(key.name);
  }
  const std::optional<std::string> meant = closest_key(word, absent);
  return meant ? &*std::ranges::find(known, *meant, &keys::Key::name) : nullptr;
}

/// Python's None, which YAML takes for a string.
const yaml::Node* bare_none(const yaml::Node& node) {
  if (!node.quoted && node.text.value == "None") return &node;
  for (const yaml::NodePtr& item : node.items) {
    if (const yaml::Node* found = bare_none(*item)) return found;
  }
  return nullptr;
}

/// What the text would be without its quotes.
Literal unquoted(const std::string& text) {
  try {
    return yaml::to_literal({.kind = YamlKind::scalar, .text = {text}});
  } catch (const expr::Error&) {
    return {text};
  }
}

std::string value_fix(const ParamSpec& param, const Literal& value) {
  if (const auto* word = value.get<std::string>()) {
    if (param.type.admits({true})) return "write true or false, without quotes";
    if (param.type.admits(unquoted(*word))) return "remove the quotes";
    if (word->starts_with('(')) return "YAML has no tuples: write a list in square brackets";
  }
  if (value.is_none()) return "give a value, or add '| None' to the type";
  return "change the value, or widen the type";
}

}  // namespace

std::string dtype_fix(std::string_view name) {
  if (name.starts_with("torch.")) name.remove_prefix(6);
  const auto* alias = std::ranges::find(kDtypeAliases, name, &Alias::written);
  if (alias != kDtypeAliases.end()) name = alias->meant;
  if (parse_dtype(name)) return fmt::format("did you mean '{}'?", name);
  std::vector<std::string> names;
  for (const DtypeInfo& one : all_dtypes()) names.emplace_back(one.name);
  return did_you_mean(name, names, fmt::format("use one of: {}", fmt::join(names, ", ")));
}

const yaml::Entry* Fields::entry(std::string_view key) const {
  for (const auto& [name, found] : entries_) {
    if (name == key) return found;
  }
  return nullptr;
}

const yaml::Node* Fields::operator[](std::string_view key) const {
  const yaml::Entry* found = entry(key);
  return found && found->value->kind != YamlKind::null ? found->value.get() : nullptr;
}

void Reader::report(std::string_view code, const Location& where, std::string message,
                    std::string fix, std::optional<Severity> severity) {
  Diagnostic finding = op.diagnostic(code, where, std::move(message), std::move(fix));
  finding.severity = severity.value_or(finding.severity);
  if (finding.severity == Severity::error) ++errors_;
  const std::string identity =
      fmt::format("{}:{}:{}:{}", where.file, where.line, where.column, finding.message);
  if (reported_.insert(identity).second) diagnostics_.push_back(std::move(finding));
}

void Reader::report(std::string_view code, const Text& text, const expr::Error& error) {
  report(error.past_limit ? "limit-exceeded" : code, source.locate(text, error.span), error.what(),
         error.fix);
}

Location Reader::at(const yaml::Node& node) const {
  return node.kind == YamlKind::scalar
             ? at(node.text)
             : (node.text.file ? *node.text.file : source).locate(node.text.offset);
}

bool Reader::has_kind(const yaml::Node* node, YamlKind kind, std::string_view what) {
  if (!node) return false;
  if (node->kind == kind) return true;
  lose(*node);
  const bool list = kind == YamlKind::sequence;
  const bool mapping = kind == YamlKind::mapping;
  report("invalid-value", at(*node),
         fmt::format("{} must be {}, not {}", what,
                     list      ? "a list"
                     : mapping ? "a mapping"
                               : "text",
                     describe(*node)),
         list ? "put the items in square brackets, or each on a line after '- '"
         : mapping
             ? "write 'key: value' pairs, indented or in braces, with a space after each colon"
             : "write it as one string, in quotes");
  return false;
}

Fields Reader::fields(const yaml::Node* node, std::span<const keys::Key> known,
                      const Location& owner, std::string_view what) {
  Fields found;
  if (!has_kind(node, YamlKind::mapping, what)) return found;
  std::vector<const yaml::Entry*> unknown;
  for (const yaml::Entry& entry : node->entries) {
    if (std::ranges::count(known, entry.key.value, &keys::Key::name) > 0) {
      found.add(entry.key.value, entry);
    } else {
      unknown.push_back(&entry);
    }
  }
  const auto lacks = [&](const keys::Key& key) { return key.required && !found.entry(key.name); };
  for (const yaml::Entry* entry : unknown) {
    const keys::Key* meant = key_meant(entry->key.value, known, found);
    if (!meant && unknown.size() == 1 && std::ranges::count_if(known, lacks) == 1) {
      meant = &*std::ranges::find_if(known, lacks);
    }
    if (meant) found.add(meant->name, *entry);
    if (!meant) lose(*entry->value);
    std::vector<std::string_view> names;
    for (const keys::Key& key : known) names.push_back(key.name);
    report(
        "unknown-key", at(entry->key),
        fmt::format("'{}' is not a key of {}", entry->key.value, what),
        meant ? fmt::format("did you mean '{}'?", meant->name)
              : fmt::format("check its indentation; the keys here are {}", fmt::join(names, ", ")));
  }
  for (const keys::Key& key : known) {
    if (key.required && !found[key.name]) {
      report("missing-key", owner, fmt::format("{} has no '{}'", what, key.name),
             fmt::format("add '{}:' with a value, and check its indentation", key.name));
    }
  }
  return found;
}

std::span<const yaml::Entry> Reader::entries(const yaml::Node* node, std::string_view what) {
  return has_kind(node, YamlKind::mapping, what) ? std::span(node->entries)
                                                 : std::span<const yaml::Entry>();
}

std::span<const yaml::NodePtr> Reader::items(const yaml::Node* node, std::string_view what) {
  return has_kind(node, YamlKind::sequence, what) ? std::span(node->items)
                                                  : std::span<const yaml::NodePtr>();
}

const Text* Reader::text(const yaml::Node* node, std::string_view what) {
  return has_kind(node, YamlKind::scalar, what) ? &node->text : nullptr;
}

std::string Reader::string(const yaml::Node* node, std::string_view what) {
  const Text* found = text(node, what);
  return found ? found->value : "";
}

std::string Reader::word(const yaml::Node* node, std::string_view what,
                         const std::vector<std::string>& allowed) {
  const Text* found = text(node, what);
  if (!found) return "";
  if (std::ranges::count(allowed, found->value) > 0) return found->value;
  report(
      "invalid-value", at(*found), fmt::format("{} cannot be {}", what, describe(*node)),
      did_you_mean(found->value, allowed, fmt::format("use one of: {}", fmt::join(allowed, ", "))));
  return "";
}

std::vector<Text> Reader::texts(const yaml::Node* node, std::string_view what) {
  if (node && node->kind == YamlKind::scalar) return {node->text};
  std::vector<Text> found;
  for (const yaml::NodePtr& item : items(node, what)) {
    if (const Text* one = text(item.get(), fmt::format("an item of {}", what)))
      found.push_back(*one);
  }
  return found;
}

bool Reader::is_among(const Text& name, const std::vector<std::string>& names,
                      std::string_view what) {
  if (std::ranges::count(names, name.value) > 0) return true;
  if (may_be_lost(name.value)) return false;
  report("unbound-name", at(name), fmt::format("'{}' is not {} of this op", name.value, what),
         did_you_mean(name.value, names,
                      names.empty() ? "the op has none"
                                    : fmt::format("use one of: {}", fmt::join(names, ", "))));
  return false;
}

bool Reader::flag(const yaml::Node* node, std::string_view what) {
  const std::optional<Literal> value = node ? literal(*node) : std::nullopt;
  if (value && !value->get<bool>()) {
    report("invalid-value", at(*node), fmt::format("{} cannot be {}", what, describe(*node)),
           "write true or false, without quotes");
  }
  return value == Literal{true};
}

std::optional<double> Reader::amount(const yaml::Node* node, std::string_view what) {
  const std::optional<Literal> value = node ? literal(*node) : std::nullopt;
  if (!value) return std::nullopt;
  const expr::Value number(*value);
  if (number.is_number() && !value->get<bool>() && std::isfinite(number.as_real()) &&
      number.as_real() >= 0) {
    return number.as_real();
  }
  report("invalid-value", at(*node), fmt::format("{} cannot be {}", what, describe(*node)),
         "write a finite number that is not negative, without quotes");
  return std::nullopt;
}

std::optional<Literal> Reader::literal(const yaml::Node& node) {
  try {
    return yaml::to_literal(node);
  } catch (const expr::Error& error) {
    const Source& file = node.text.file ? *node.text.file : source;
    report(error.past_limit ? "limit-exceeded" : "invalid-value",
           file.locate(error.span.begin, error.span.end - error.span.begin), error.what(),
           error.fix);
    return std::nullopt;
  }
}

std::optional<std::int64_t> Reader::size(const yaml::Node& node) {
  const std::optional<Literal> value = literal(node);
  if (!value) return std::nullopt;
  const auto* number = value->get<std::int64_t>();
  if (number && *number >= 0) return *number;
  report("invalid-value", at(node), fmt::format("a size cannot be {:.60}", to_string(*value)),
         "write a whole number that is not negative, with commas between sizes");
  return std::nullopt;
}

std::optional<Shape> Reader::sizes(const yaml::Node& node) {
  if (!has_kind(&node, YamlKind::sequence, "a shape")) return std::nullopt;
  Shape shape;
  for (const yaml::NodePtr& item : node.items) {
    const std::optional<std::int64_t> one = size(*item);
    if (!one) return std::nullopt;
    shape.push_back(*one);
  }
  if (const yaml::Node* group = yaml::thousands_group(node)) {
    report("ambiguous-number", at(*group),
           fmt::format("this is read as a size of its own, {}", group->text.value),
           "remove the comma before it if it separates thousands; else add a space");
  }
  return shape;
}

std::optional<Dtype> Reader::dtype(std::string_view name, const Location& where) {
  if (const std::optional<Dtype> known = parse_dtype(name)) return known;
  report("invalid-dtype", where, fmt::format("there is no dtype '{}'", name), dtype_fix(name));
  return std::nullopt;
}

std::optional<Expression> Reader::expression(const yaml::Node* node, std::string_view what) {
  const Text* found = text(node, what);
  try {
    if (found) return Expression{*found, expr::parse(found->value, syntax()), at(*found)};
  } catch (const expr::Error& error) {
    report("expression-syntax", *found, error);
    lose(*node);
  }
  return std::nullopt;
}

std::optional<Expression> Reader::generated(std::string text, const Location& where) {
  try {
    expr::Node root = expr::parse(text, syntax());
    return Expression{{std::move(text)}, std::move(root), where, true};
  } catch (const expr::Error& error) {
    report("expression-syntax", where, error.what(), error.fix);
    return std::nullopt;
  }
}

bool Reader::check_name(const Text& name) {
  if (expr::is_identifier(name.value)) return true;
  report("invalid-value", at(name), fmt::format("'{}' cannot be a name", name.value),
         "use letters, digits and underscores");
  return false;
}

std::optional<Literal> Reader::param_value(const ParamSpec& param, const yaml::Node& node) {
  if (const yaml::Node* none = bare_none(node)) {
    report("type-mismatch", at(*none), "YAML reads None as the string 'None'",
           "write null, or quote it if the string is meant");
    return std::nullopt;
  }
  std::optional<Literal> value = literal(node);
  const bool faulty_type = param.type.text.empty();
  if (!value || faulty_type || param.type.admits(*value)) return value;
  report("type-mismatch", at(node), wrong_type(param, *value), value_fix(param, *value));
  return std::nullopt;
}

bool Reader::check_size(const yaml::Node& node, std::string_view what) {
  if (node.weight <= kMaxPartBytes) return true;
  report("limit-exceeded", at(node),
         fmt::format("{} is larger than {} KiB, which is the limit", what, kMaxPartBytes >> 10),
         "shorten it");
  return false;
}

bool Reader::may_be_lost(std::string_view name) const {
  return std::ranges::any_of(lost_, [&](const yaml::Node* node) { return mentions(node, name); });
}

}  // namespace poolcheck::spec
