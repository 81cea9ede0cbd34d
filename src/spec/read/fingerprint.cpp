#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/files.hpp"
#include "spec/expr/tokens.hpp"
#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

using YamlKind = yaml::Node::Kind;

/// How the scalars under a key are to be read.
enum class Reading : std::uint8_t { text, tokens, value };

/// An expression, a type or a dtype, without its spacing and its choice of quotes.
std::string spelled_as_tokens(const std::string& text) {
  try {
    std::string out;
    for (const expr::Token& token : expr::tokenize(text)) {
      const bool string = token.kind == expr::Token::Kind::string;
      if (string) out += fmt::format("'{}' ", token.text.substr(1, token.text.size() - 2));
      if (!string && !token.text.empty()) out.append(token.text) += ' ';
    }
    return out;
  } catch (const expr::Error&) {
    return text;
  }
}

std::string spelled(const yaml::Node& scalar, Reading reading) {
  if (reading == Reading::tokens) return spelled_as_tokens(scalar.text.value);
  if (reading == Reading::value) {
    try {
      return to_string(yaml::to_literal(scalar));
    } catch (const expr::Error&) {
      return scalar.text.value;
    }
  }
  // A folded string ends in a line break that a quoted one lacks.
  return scalar.text.value.substr(0, scalar.text.value.find_last_not_of(" \n") + 1);
}

/// Whether the keys under `key` are the spec's own names, whose order counts.
bool holds_names(std::string_view key) {
  return key == "inputs" || key == "outputs" || key == "params" || key == "vars";
}

Reading reading_under(std::string_view key, Reading outer) {
  if (key == "label" || key == "note") return Reading::text;
  if (outer == Reading::value) return outer;
  if (key == "workloads" || key == "default" || key == "tolerance" || key == "flop_band" ||
      key == "optional" || key == "mutated" || key == "kw_only") {
    return Reading::value;
  }
  return key == "signature" || key == "roofline" || key == "when" ? Reading::tokens : outer;
}

/// Evidence holds a kernel's files by their content and the gate reads the reasons anew, so neither
/// naming a kernel nor explaining a cost calls for a new run.
bool is_left_out(std::string_view parent, const yaml::Entry& entry) {
  constexpr auto kNotOfTheOp = std::to_array<std::string_view>(
      {"kernel", "reference", "sources", "bytes_reason", "flops_reason"});
  const std::string& key = entry.key.value;
  if (parent == "check") return std::ranges::count(kNotOfTheOp, key) > 0;
  if (!parent.empty()) return false;
  const auto left_out = [](const yaml::Entry& setting) { return is_left_out("check", setting); };
  return key == "status" || (key == "check" && std::ranges::all_of(entry.value->entries, left_out));
}

std::string canonical(const yaml::Node& node, std::string_view key, Reading reading) {
  if (node.kind == YamlKind::null) return "~";
  if (node.kind == YamlKind::scalar) return spelled(node, reading);
  std::vector<std::string> parts;
  parts.reserve(node.items.size() + node.entries.size());
  for (const yaml::NodePtr& item : node.items) parts.push_back(canonical(*item, "-", reading));
  for (const yaml::Entry& entry : node.entries) {
    if (is_left_out(key, entry)) continue;
    const auto& [name, value] = entry;
    const bool own = holds_names(key);
    Reading inner = own ? reading : reading_under(name.value, reading);
    if (key == "check" && name.value == "values") inner = Reading::tokens;
    parts.push_back(name.value + ":" + canonical(*value, own ? "-" : name.value, inner));
  }
  if (node.kind == YamlKind::mapping && !holds_names(key)) std::ranges::sort(parts);
  // Spaced like tokens, so that `shape: [N, C]` and `shape: "[N, C]"` are the same.
  std::string out = "[ ";
  for (const std::string& part : parts) out += (out.size() > 2 ? ", " : "") + part;
  return out + "] ";
}

}  // namespace

// Stored evidence holds these: what an entry gives must never change.
std::string entry_fingerprint(const yaml::Node& entry) {
  return fingerprint(canonical(entry, "", Reading::text));
}

}  // namespace poolcheck::spec
