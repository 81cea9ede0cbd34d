#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/literal.hpp"
#include "spec/source.hpp"

/// A YAML tree that knows its places in the file, with aliases and merge keys resolved.
namespace poolcheck::spec::yaml {

constexpr std::size_t kMaxFileBytes = std::size_t{16} << 20;
constexpr int kMaxDepth = 64;
/// About twice what a spec file of the largest size holds; it bounds the tree's memory.
constexpr std::size_t kMaxValues = 3'000'000;
/// What aliases may add to a file, counted as if each were written out.
constexpr std::size_t kMaxAliasBytes = std::size_t{4} << 20;

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  Text key;
  NodePtr value;
};

struct Node {
  enum class Kind : std::uint8_t { null, scalar, sequence, mapping };
  Kind kind = Kind::null;
  bool quoted = false;  ///< A scalar that is a string whatever it looks like.
  int depth = 1;
  std::size_t weight = 1;  ///< About its bytes, with aliases written out.
  Text text;               ///< A scalar's value; any node's offset.
  std::vector<NodePtr> items;
  std::vector<Entry> entries;

  [[nodiscard]] const Entry* entry(std::string_view key) const;
  /// The key's value, or null.
  [[nodiscard]] const Node* find(std::string_view key) const;
};

/// The file's documents. A syntax error or a passed limit gives none, and one diagnostic.
std::vector<NodePtr> parse(const Source& source, std::vector<Diagnostic>& diagnostics);

/// By YAML 1.2, so `n` and `no` are strings and `1e-5` is a float. A mapping becomes a list of
/// [key, value] pairs. Throws expr::Error for an integer past 64 bits or with a leading 0, with
/// offsets in the file.
Literal to_literal(const Node& node);

/// The item of a list of numbers that looks like thousands: 384 in `[8, 16,384]`. Null if none
/// does.
const Node* thousands_group(const Node& list);

}  // namespace poolcheck::spec::yaml
