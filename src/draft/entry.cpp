#include "draft/entry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/json.hpp"

namespace poolcheck::draft {
namespace {

/// A user's text must not leave its comment.
std::string comment(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return "# " + text;
}

std::string block(int indent, const Lines& lines, std::string_view prefix = "") {
  std::string text;
  for (const auto& [line, guess] : lines) {
    if (!guess.empty()) text += fmt::format("{:{}}{}\n", "", indent, comment("Guess: " + guess));
    text += fmt::format("{:{}}{}{}\n", "", indent, prefix, line);
  }
  return text;
}

std::string section(int indent, std::string_view key, const std::string& body) {
  return body.empty() ? "" : fmt::format("{:{}}{}:\n{}", "", indent, key, body);
}

Lines quoted(Lines lines) {
  for (Line& line : lines) line.text = quote(line.text);
  return lines;
}

}  // namespace

std::string to_yaml(const Entry& entry) {
  std::string text;
  for (const std::string& note : entry.notes) text += comment(note) + "\n";
  text += fmt::format("\n{}:\n  ref_api: {}\n  status: spec-only\n", entry.name, entry.ref_api);
  text += section(2, "signature",
                  section(4, "inputs", block(6, entry.inputs)) +
                      section(4, "outputs", block(6, entry.outputs)) +
                      section(4, "params", block(6, entry.params)) +
                      section(4, "shape_rules", block(6, quoted(entry.rules), "- ")));
  text += section(2, "workloads", block(4, entry.workloads, "- "));
  text += section(2, "roofline",
                  section(4, "vars", block(6, entry.vars)) +
                      block(4, quoted({entry.flops}), "flops: ") +
                      block(4, quoted({entry.bytes}), "bytes: "));
  return text + section(2, "check",
                        block(4, entry.check) + section(4, "values", block(6, entry.values)) +
                            section(4, "deliberate", block(6, entry.deliberate, "- ")));
}

std::string quote(std::string_view text) { return dump(Json(text)); }

std::string yaml_of(const Literal& value) {
  if (value.is_none()) return "null";
  if (const auto* truth = value.get<bool>()) return *truth ? "true" : "false";
  if (const auto* text = value.get<std::string>()) return quote(*text);
  if (const auto* real = value.get<double>(); real != nullptr && !std::isfinite(*real)) {
    return std::isnan(*real) ? ".nan" : *real < 0 ? "-.inf" : ".inf";
  }
  const auto* list = value.get<Literal::List>();
  if (list == nullptr) return to_string(value);
  std::vector<std::string> items(list->size());
  std::ranges::transform(*list, items.begin(), yaml_of);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string dtype_list(const std::vector<Dtype>& dtypes, std::string_view separator) {
  std::vector<std::string_view> names(dtypes.size());
  std::ranges::transform(dtypes, names.begin(), [](Dtype dtype) { return info(dtype).name; });
  return fmt::to_string(fmt::join(names, separator));
}

std::string op_name(std::string_view words) {
  std::string name;
  bool starts_word = true;
  for (const unsigned char letter : words) {
    const bool kept = (name.empty() ? std::isalpha(letter) : std::isalnum(letter)) != 0;
    if (kept) name += static_cast<char>(starts_word ? std::toupper(letter) : letter);
    starts_word = !kept;
  }
  return name + "FwdOp";
}

}  // namespace poolcheck::draft
