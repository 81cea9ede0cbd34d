#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "spec/expr/evaluate.hpp"
#include "spec/load.hpp"
#include "spec/program.hpp"
#include "spec/read/keys.hpp"
#include "spec/yaml.hpp"

namespace poolcheck::spec {

/// A mapping's entries by the key that was meant, so that a misspelling costs one finding.
class Fields {
 public:
  void add(std::string_view key, const yaml::Entry& entry) { entries_.emplace_back(key, &entry); }
  [[nodiscard]] const yaml::Entry* entry(std::string_view key) const;
  /// The key's value. Null if it is absent or empty.
  const yaml::Node* operator[](std::string_view key) const;

 private:
  std::vector<std::pair<std::string_view, const yaml::Entry*>> entries_;
};

/// The state of reading one entry. A value of the wrong form is reported and read as absent; each
/// accessor takes null for an absent key, and `what` names the value in messages.
class Reader {
 public:
  Reader(OpSpec& target, const LoadOptions& load_options, std::vector<Diagnostic>& diagnostics)
      : op(target), source(*target.source), options(load_options), diagnostics_(diagnostics) {}

  OpSpec& op;
  Program program;
  const Source& source;
  const LoadOptions& options;

  [[nodiscard]] expr::Syntax syntax() const {
    return op.dialect == Dialect::parametric ? expr::Syntax::parametric : expr::Syntax::classic;
  }

  /// A finding that was already given, as for each use of one type family, is only counted.
  void report(std::string_view code, const Location& where, std::string message, std::string fix,
              std::optional<Severity> severity = std::nullopt);
  void report(std::string_view code, const Text& text, const expr::Error& error);
  /// How many errors this entry has had.
  [[nodiscard]] int errors() const { return errors_; }

  [[nodiscard]] Location at(const Text& text) const { return source.locate(text); }
  [[nodiscard]] Location at(const yaml::Node& node) const;

  /// `owner` is where a missing key is reported.
  Fields fields(const yaml::Node* node, std::span<const keys::Key> known, const Location& owner,
                std::string_view what);
  std::span<const yaml::Entry> entries(const yaml::Node* node, std::string_view what);
  std::span<const yaml::NodePtr> items(const yaml::Node* node, std::string_view what);
  const Text* text(const yaml::Node* node, std::string_view what);
  std::string string(const yaml::Node* node, std::string_view what);
  /// One of `allowed`, or "".
  std::string word(const yaml::Node* node, std::string_view what,
                   const std::vector<std::string>& allowed);
  /// A list of strings, or one string alone.
  std::vector<Text> texts(const yaml::Node* node, std::string_view what);
  /// Reports a name that is not one of `names`, each of which is `what`.
  bool is_among(const Text& name, const std::vector<std::string>& names, std::string_view what);
  bool flag(const yaml::Node* node, std::string_view what);
  std::optional<double> amount(const yaml::Node* node, std::string_view what);
  std::optional<Literal> literal(const yaml::Node& node);
  /// A whole number that is not negative, and a list of them.
  std::optional<std::int64_t> size(const yaml::Node& node);
  std::optional<Shape> sizes(const yaml::Node& node);
  std::optional<Dtype> dtype(std::string_view name, const Location& where);
  std::optional<Expression> expression(const yaml::Node* node, std::string_view what);
  /// An expression that stands for something the file says another way, at `where`.
  std::optional<Expression> generated(std::string text, const Location& where);
  /// Reports a key that expressions could not name.
  bool check_name(const Text& name);
  /// Reports a value that the param's type does not admit.
  std::optional<Literal> param_value(const ParamSpec& param, const yaml::Node& node);
  /// Reports a part of an entry that is past the limit.
  bool check_size(const yaml::Node& node, std::string_view what);

  /// Notes text that could not be read. The names that it may define are no findings of their own.
  void lose(const yaml::Node& node) { lost_.push_back(&node); }
  [[nodiscard]] bool may_be_lost(std::string_view name) const;

 private:
  bool has_kind(const yaml::Node* node, yaml::Node::Kind kind, std::string_view what);

  std::vector<Diagnostic>& diagnostics_;
  std::vector<const yaml::Node*> lost_;
  std::set<std::string> reported_;
  int errors_ = 0;
};

/// Reports each key that is one level off, and puts it where it belongs.
yaml::Node with_indentation_mended(Reader& reader, yaml::Node entry);

/// Reads an entry of the classic dialect.
void read_entry(Reader& reader, const yaml::Node& node);

struct EntryFields {
  Fields entry;
  Fields signature;
};
/// Reads the keys that both dialects have. Nothing if there is no signature to read.
std::optional<EntryFields> read_header(Reader& reader, const yaml::Node& node,
                                       std::span<const keys::Key> entry_keys,
                                       std::span<const keys::Key> signature_keys);
/// False if the param is faulty. `records` names further types.
bool read_param(Reader& reader, const yaml::Entry& entry, ParamSpec& param,
                const std::vector<std::string>& records = {});

/// Evaluates a shape over a row's keys and the params' defaults, and notes the keys that it read.
/// Throws expr::Error or expr::Fault.
Shape evaluate_in_row(const Reader& reader, const yaml::Node& row, expr::Node shape,
                      std::set<std::string>& used_keys);
/// Gives a matrix product's inputs the shapes that a row's `m`, `n` and `k` stand for.
void apply_conventions(const Reader& reader, const yaml::Node& node, Row& row,
                       std::set<std::string>& used_keys);
/// If the rows give only one of the inputs that a rule broadcasts, the others get its shape.
void share_broadcast_shapes(Reader& reader);

// The parts of an entry, in the order in which they must be read.

/// Gives each tensor and param its slot. False if their names are unknown.
bool declare_arguments(Reader& reader, const Fields& signature);
/// False if a tensor or a param is too faulty to bind a call.
bool read_signature(Reader& reader, const Fields& signature);
/// `texts` has each tensor's `dtype`, or null for a malformed tensor. False if any is faulty.
bool read_dtypes(Reader& reader, const std::vector<const Text*>& texts, const yaml::Entry* combos);
/// Adds to the rules that the tensors' `constraints` gave, and resolves them and the shapes.
void read_rules(Reader& reader, const Fields& signature, const Fields& entry);
void read_workloads(Reader& reader, const yaml::Node* workloads);
void read_roofline(Reader& reader, const yaml::Entry& roofline);
void read_check(Reader& reader, const yaml::Node* check);
void read_values(Reader& reader, const yaml::Node* values);
/// Sets each tensor's `axes` from its declared shape, or from a rule that spells the shape out.
void name_axes(Reader& reader);

/// Resolves an expression that sees the tensors, params and symbols. False if it is faulty.
bool resolve_value(Reader& reader, Expression& value);
/// As resolve_value, but it also reports a condition that parses as something else than it reads.
bool resolve_condition(Reader& reader, Expression& condition);
/// Reports a rule that parses as something other than it reads.
bool is_misparsed(Reader& reader, const Expression& rule);

/// As expr::resolve, but it also finds names and dtypes of the wrong kind, and it reports the
/// misuses.
expr::Unresolved resolve_names(Reader& reader, Expression& expression, const expr::Lookup& lookup);
/// Whether a key or a value at or under the node holds `name` as a word.
bool mentions(const yaml::Node* node, std::string_view name);
/// The fix for a name that is not in scope.
std::string unbound_fix(const std::string& name, const std::vector<std::string>& in_scope,
                        std::string otherwise);
/// The fix for a word that names no dtype.
std::string dtype_fix(std::string_view name);

/// Checks each `check.gradient_of`, and takes what the op needs from its forward op.
void link_gradients(SpecSet& specs);

std::string entry_fingerprint(const yaml::Node& entry);

}  // namespace poolcheck::spec
