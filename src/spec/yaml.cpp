#include "spec/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <sstream>
#include <unordered_map>
#include <utility>

namespace poolcheck::spec::yaml {
namespace {

using Kind = Node::Kind;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Ends the reading of a file.
struct Refusal : std::runtime_error {
  Refusal(const char* diagnostic_code, std::size_t where, const std::string& message,
          std::string remedy)
      : std::runtime_error(message), code(diagnostic_code), offset(where), fix(std::move(remedy)) {}
  const char* code;
  std::size_t offset;
  std::string fix;
};

[[noreturn]] void too_deep(std::size_t offset) {
  throw Refusal("limit-exceeded", offset,
                fmt::format("the file nests more than {} deep, which is the limit", kMaxDepth),
                "flatten it, or close the brackets before this one");
}

[[noreturn]] void too_many_values(std::size_t offset) {
  throw Refusal("limit-exceeded", offset,
                fmt::format("the file holds more than {} values, which is the limit", kMaxValues),
                "split it");
}

/// Refuses what yaml-cpp would take for the end of the file, or would scan whole before its first
/// event.
void screen(std::string_view text) {
  // Far more than quoted text ever leaves open, since this count does not know about quotes.
  constexpr int kOpenBrackets = 10000;
  int open = 0;
  bool in_comment = false;
  std::size_t commas = 0;
  bool in_indent = true;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c >= 0 && c < ' ' && c != '\n' && c != '\t') {
      throw Refusal("yaml-syntax", at,
                    fmt::format("the file holds the control character {:#04x}", int{c}),
                    "save it as UTF-8 text");
    }
    if (in_indent && text.substr(at).starts_with("\xC2\xA0")) {
      throw Refusal("yaml-syntax", at, "this line is indented with a no-break space",
                    "indent with plain spaces");
    }
    if (in_indent && text.substr(at).starts_with("<<<<<<<")) {
      throw Refusal("yaml-syntax", at, "this is the marker of a merge conflict",
                    "resolve the conflict");
    }
    if ((at == 0 || text[at - 1] == '\n') && text.substr(at).starts_with("```")) {
      throw Refusal("yaml-syntax", at, "this is a Markdown code fence, which is not YAML",
                    "remove this line, and the one that closes it");
    }
    in_indent = c == '\n' || (in_indent && c == ' ');
    in_comment = c == '#' || (in_comment && c != '\n');
    if (in_comment) continue;
    if ((c == '[' || c == '{') && ++open > kOpenBrackets) too_deep(at);
    if (c == ',' && ++commas > kMaxValues) too_many_values(at);
    if ((c == ']' || c == '}') && open > 0) --open;
  }
}

class Builder final : public YAML::EventHandler {
 public:
  Builder(const Source& source, std::vector<Diagnostic>& diagnostics)
      : source_(source), diagnostics_(diagnostics) {}

  std::vector<NodePtr> documents;

  /// The innermost bracket that is still open.
  [[nodiscard]] std::optional<std::size_t> open_bracket() const {
    if (open_.empty() || !open_.back().flow) return std::nullopt;
    return open_.back().node->text.offset;
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // After a stray comma, yaml-cpp starts empty documents at the same place for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw Refusal("yaml-syntax", mark.pos, "this character cannot start a value",
                    "remove it, or quote the value");
    }
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(start(Kind::null, mark), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const std::shared_ptr<Node> node = start(Kind::scalar, mark);
    node->quoted = tag == "!" || tag.ends_with(":str");
    const bool in_brackets = !open_.empty() && open_.back().flow;
    if (in_brackets && !node->quoted &&
        std::ranges::count(value, '(') > std::ranges::count(value, ')')) {
      throw Refusal("yaml-syntax", mark.pos,
                    "YAML ends this value at the comma, inside its parentheses",
                    "write a tuple as a list in square brackets, and put an expression in quotes");
    }
    node->text.value = value;
    node->weight += value.size();
    add(node, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Refusal("limit-exceeded", mark.pos,
                    "this alias is inside the value that it names, so it never ends",
                    "move the shared part to an anchor of its own");
    }
    aliased_ += found->second->weight;
    if (aliased_ > kMaxAliasBytes) {
      throw Refusal("limit-exceeded", mark.pos,
                    fmt::format("aliases expand to more than {} MiB, which is the limit",
                                kMaxAliasBytes >> 20),
                    "use fewer aliases of aliases, or split the file");
    }
    if (std::ssize(open_) + found->second->depth > kMaxDepth) too_deep(mark.pos);
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Kind::sequence, mark, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Kind::mapping, mark, anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    pair_up(*open_.back().node);
    close();
  }

 private:
  struct Open {
    std::shared_ptr<Node> node;
    YAML::anchor_t anchor;
    bool flow;
  };

  std::shared_ptr<Node> start(Kind kind, const YAML::Mark& mark) {
    if (++values_ > kMaxValues) too_many_values(mark.pos);
    auto node = std::make_shared<Node>();
    node->kind = kind;
    node->text.offset = mark.pos;
    node->text.file = &source_;
    return node;
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    if (std::ssize(open_) >= kMaxDepth) too_deep(mark.pos);
    open_.push_back({start(kind, mark), anchor, style == YAML::EmitterStyle::Flow});
  }

  void close() {
    const Open done = std::move(open_.back());
    open_.pop_back();
    add(done.node, done.anchor);
  }

  void add(const NodePtr& node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      documents.push_back(node);
      return;
    }
    Node& parent = *open_.back().node;
    parent.weight += node->weight;
    parent.depth = std::max(parent.depth, node->depth + 1);
    parent.items.push_back(node);
  }

  /// Turns a mapping's alternating keys and values into entries. Merged entries stand where their
  /// `<<` does. A mapping's own key beats a merged one, and an earlier base a later one.
  void pair_up(Node& mapping) {
    const std::vector<NodePtr> parts = std::exchange(mapping.items, {});
    std::unordered_map<std::string_view, std::size_t> places;
    std::unordered_map<std::string_view, const Text*> written;
    const auto place_of = [&](const Entry& entry, const Text& key) {
      const auto [place, added] = places.try_emplace(key.value, mapping.entries.size());
      if (added) mapping.entries.push_back(entry);
      return place->second;
    };
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
      const Text& key = parts[i]->text;
      if (parts[i]->kind != Kind::scalar) {
        throw Refusal("yaml-syntax", key.offset, "a key must be a name",
                      "quote a value that holds a comma, a colon or a bracket");
      }
      const std::size_t colon = key.value.find(':');
      if (colon != std::string::npos && !parts[i]->quoted && parts[i + 1]->kind == Kind::null) {
        throw Refusal("yaml-syntax", key.offset + colon,
                      "without a space after it, this colon is part of the key",
                      "add a space after the colon");
      }
      if (is_digits(key.value) && parts[i + 1]->kind == Kind::null && key.offset > 0 &&
          source_.text()[key.offset - 1] == ',') {
        throw Refusal("yaml-syntax", key.offset - 1, "YAML ends the number at this comma",
                      "write thousands without a comma, and decimals with a point");
      }
      if (key.value == "<<" && !parts[i]->quoted) {
        for (const NodePtr& base : merged(parts[i + 1], *parts[i])) {
          for (const Entry& entry : base->entries) place_of(entry, entry.key);
        }
        continue;
      }
      const auto [first, added] = written.try_emplace(key.value, &key);
      if (!added) report_duplicate(key, *first->second);
      const std::size_t place = place_of({}, key);
      mapping.entries[place] = {key, placed(parts[i + 1], key)};
    }
  }

  /// yaml-cpp puts an empty value where the next token starts, which may be lines away.
  static NodePtr placed(const NodePtr& value, const Text& key) {
    if (value->kind != Kind::null) return value;
    return std::make_shared<const Node>(Node{.text = {"", key.offset, key.file}});
  }

  static std::vector<NodePtr> merged(const NodePtr& value, const Node& key) {
    std::vector<NodePtr> bases = value->kind == Kind::sequence ? value->items : std::vector{value};
    if (!std::ranges::all_of(bases,
                             [](const NodePtr& base) { return base->kind == Kind::mapping; })) {
      throw Refusal("yaml-syntax", key.text.offset, "'<<' merges only mappings",
                    "give it an alias of a mapping");
    }
    return bases;
  }

  void report_duplicate(const Text& key, const Text& first) {
    // The outermost open mapping has read the op's name and awaits its entry.
    const std::vector<NodePtr>& top = open_.front().node->items;
    std::string op = top.empty() ? key.value : top.back()->text.value;
    if (op.starts_with("x-") || op.starts_with('.') || op == "ops" || op == "extend" ||
        op == "adts")
      op.clear();
    diagnostics_.push_back(
        source_.diagnostic("duplicate-key", source_.locate(key), op,
                           fmt::format("'{}' is given twice; the first is on line {}", key.value,
                                       source_.locate(first).line),
                           "remove or rename one of them"));
  }

  const Source& source_;
  std::vector<Diagnostic>& diagnostics_;
  std::vector<Open> open_;
  std::unordered_map<YAML::anchor_t, NodePtr> anchors_;
  std::size_t values_ = 0;
  std::size_t aliased_ = 0;
  int document_start_ = -1;
};

/// A quote that is not closed swallows the lines after it, so the parser stumbles further down.
std::optional<std::size_t> unclosed_quote(std::string_view text, std::size_t stumble) {
  std::optional<std::size_t> suspect;
  std::optional<std::size_t> open;
  bool in_comment = false;
  int odd_lines = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || text[at] == '\n') {
      if (open) ++odd_lines;
      if (open && *open <= stumble) suspect = open;
      open.reset();
      in_comment = false;
    } else if (text[at] == '#' && !open) {
      in_comment = true;
    } else if (text[at] == '"' && !in_comment) {
      open = open ? std::nullopt : std::optional(at);
    }
  }
  // A string that is meant to span lines makes two of them odd.
  return odd_lines % 2 == 1 ? suspect : std::nullopt;
}

/// Whether `colon` ends a key, outside any comment or string, on `offset`'s line or the last one
/// before it that is not blank.
bool follows_a_key_near(std::string_view text, std::size_t colon, std::size_t offset) {
  const std::size_t line = text.substr(0, colon).rfind('\n') + 1;
  const std::size_t next = text.find_first_not_of(" \n", text.find('\n', colon));
  return text.substr(line, colon - line).find_first_of("#\"'") == std::string_view::npos &&
         offset <= text.find('\n', next);
}

Refusal explain(const YAML::Exception& error, const Builder& builder, std::string_view text) {
  const std::size_t offset = std::clamp<std::ptrdiff_t>(error.mark.pos, 0, std::ssize(text));
  if (error.msg.starts_with(YAML::ErrorMsg::INVALID_ESCAPE) ||
      error.msg.starts_with(YAML::ErrorMsg::INVALID_HEX)) {
    return {"yaml-syntax", std::min(text.substr(0, offset).rfind('\\'), offset),
            "inside double quotes, a backslash starts an escape", "write a path with '/'"};
  }
  if (const std::optional<std::size_t> quote = unclosed_quote(text, offset)) {
    return {"yaml-syntax", *quote, "a quote on this line has no partner", "add the missing quote"};
  }
  const std::size_t first = text.find_first_not_of(' ', text.substr(0, offset).rfind('\n') + 1);
  if (first != std::string_view::npos && text[first] == '\t') {
    return {"yaml-syntax", first, "this line is indented with a tab", "indent with spaces"};
  }
  // After a key, it makes the parser stumble on that line or the next.
  const std::size_t pasted = text.substr(0, text.find('\n', offset)).rfind(":\u00a0");
  if (pasted != std::string_view::npos && follows_a_key_near(text, pasted, offset)) {
    return {"yaml-syntax", pasted + 1, "this is a no-break space", "type a plain space"};
  }
  if (error.msg.ends_with("flow not found") && builder.open_bracket()) {
    return {"yaml-syntax", *builder.open_bracket(), "this bracket is not closed",
            "close it, or add the comma or quote that is missing inside it"};
  }
  if (error.msg == YAML::ErrorMsg::END_OF_MAP || error.msg == YAML::ErrorMsg::END_OF_SEQ) {
    return {"yaml-syntax", offset, "this does not fit the lines above it",
            "check the indentation, dashes and quotes here and above"};
  }
  return {"yaml-syntax", offset, "this is not valid YAML: " + error.msg,
          error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)
              ? "define the anchor earlier in this file, and quote a value that starts with '*'"
              : "check the indentation, colons and quotes here and on the line before"};
}

Literal number_or_string(const Text& text) {
  std::string digits = text.value;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.erase(0, 1);
  if (digits == ".inf" || digits == ".Inf" || digits == ".INF") {
    return {(negative ? -1 : 1) * std::numeric_limits<double>::infinity()};
  }
  if (digits == ".nan" || digits == ".NaN") return {std::numeric_limits<double>::quiet_NaN()};
  if (digits.find_first_of("0123456789.") != 0) return {text.value};
  std::erase(digits, '_');
  if (digits.size() > 1 && digits[0] == '0' && is_digits(digits)) {
    throw expr::Error(
        fmt::format("'{}' starts with 0, which other YAML readers take for octal", text.value),
        {text.offset, text.offset + text.value.size()},
        "remove the zero, or the comma before it if that separates thousands");
  }
  const bool hex = digits.starts_with("0x");
  digits = (negative ? "-" : "") + digits.substr(hex ? 2 : 0);
  const char* end = digits.data() + digits.size();
  std::int64_t integer = 0;
  const auto read = std::from_chars(digits.data(), end, integer, hex ? 16 : 10);
  if (read.ptr == end && read.ec == std::errc()) return {integer};
  if (read.ptr == end && read.ec == std::errc::result_out_of_range) {
    throw expr::Error("this integer does not fit in 64 bits",
                      {text.offset, text.offset + text.value.size()}, "use a smaller number", true);
  }
  double real = 0;
  const auto read_real = std::from_chars(digits.data(), end, real);
  if (!hex && read_real.ptr == end && read_real.ec == std::errc()) return {real};
  return {text.value};
}

}  // namespace

const Entry* Node::entry(std::string_view key) const {
  const auto found =
      std::ranges::find_if(entries, [&](const Entry& one) { return one.key.value == key; });
  return found == entries.end() ? nullptr : &*found;
}

const Node* Node::find(std::string_view key) const {
  const Entry* found = entry(key);
  return found ? found->value.get() : nullptr;
}

std::vector<NodePtr> parse(const Source& source, std::vector<Diagnostic>& diagnostics) {
  Builder builder(source, diagnostics);
  const auto refuse = [&](const Refusal& refusal) {
    diagnostics.push_back(source.diagnostic(refusal.code, source.locate(refusal.offset), "",
                                            refusal.what(), refusal.fix));
  };
  try {
    screen(source.text());
    std::istringstream stream(source.text());
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
    return std::move(builder.documents);
  } catch (const Refusal& refusal) {
    refuse(refusal);
  } catch (const YAML::Exception& error) {
    refuse(explain(error, builder, source.text()));
  }
  return {};
}

const Node* thousands_group(const Node& list) {
  const Node* group = nullptr;
  bool spaced = false;
  for (std::size_t i = 1; i < list.items.size(); ++i) {
    const Text& before = list.items[i - 1]->text;
    const Text& text = list.items[i]->text;
    const bool tight = text.offset == before.offset + before.value.size() + 1;
    // Where sizes that cannot be thousands lack the space too, its absence shows nothing.
    if (tight && (text.value.size() != 3 || before.value.size() > 3)) return nullptr;
    if (tight && !group) group = list.items[i].get();
    spaced |= !tight;
  }
  return spaced ? group : nullptr;
}

Literal to_literal(const Node& node) {
  if (node.kind == Kind::null) return {};
  if (node.kind == Kind::scalar) {
    const std::string& word = node.text.value;
    if (node.quoted) return {word};
    if (word == "true" || word == "True" || word == "TRUE") return {true};
    if (word == "false" || word == "False" || word == "FALSE") return {false};
    return number_or_string(node.text);
  }
  Literal::List list;
  for (const NodePtr& item : node.items) list.push_back(to_literal(*item));
  for (const Entry& entry : node.entries) {
    list.push_back({Literal::List{{entry.key.value}, to_literal(*entry.value)}});
  }
  return {std::move(list)};
}

}  // namespace poolcheck::spec::yaml
