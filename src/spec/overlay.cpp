#include "spec/overlay.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>

namespace poolcheck::spec {
namespace {

using yaml::Entry;
using YamlKind = yaml::Node::Kind;

/// The node's own copy of the key's value, which may be changed. Null if there is no such key.
yaml::Node* editable(yaml::Node& node, std::string_view key) {
  for (Entry& entry : node.entries) {
    if (entry.key.value != key) continue;
    const auto copy = std::make_shared<yaml::Node>(*entry.value);
    entry.value = copy;
    return copy.get();
  }
  return nullptr;
}

void erase_key(yaml::Node& node, std::string_view key) {
  std::erase_if(node.entries, [&](const Entry& entry) { return entry.key.value == key; });
}

void set_key(yaml::Node& node, const Entry& entry) {
  node.weight += entry.value->weight;
  if (yaml::Node* old = editable(node, entry.key.value)) {
    *old = *entry.value;
  } else {
    node.entries.push_back(entry);
  }
}

/// Mappings merge, the lists below grow, and any other value replaces the old one.
void merge(yaml::Node& node, std::string_view node_key, const Entry& addition) {
  const std::string& key = addition.key.value;
  const yaml::Node& value = *addition.value;
  const bool grows =
      key == "shape_rules" || key == "workloads" || key == "waive" || key == "deliberate";
  if (node_key == "roofline") {
    erase_key(node, "func");
    for (const char* formula : {"vars", "flops", "bytes"}) {
      if (key == "func") erase_key(node, formula);
    }
  }
  yaml::Node* old = editable(node, key);
  // A key that is left empty adds nothing. It must not wipe out the entry's rules.
  if (old && old->kind > YamlKind::scalar && value.kind == YamlKind::null && key != "default")
    return;
  if (!old && node_key == "vars") {
    // The entry's own vars may need the new one. Those of the overlay keep their order.
    const auto is_added = [&](const Entry& var) { return var.key.file == addition.key.file; };
    node.entries.insert(std::ranges::find_if_not(node.entries, is_added), addition);
  } else if (old && old->kind == YamlKind::mapping && value.kind == YamlKind::mapping &&
             key != "default") {
    for (const Entry& inner : value.entries) merge(*old, key, inner);
    node.weight += value.weight;
  } else if (old && old->kind == YamlKind::sequence && value.kind == YamlKind::sequence && grows) {
    old->items.insert(old->items.end(), value.items.begin(), value.items.end());
    node.weight += value.weight;
  } else {
    set_key(node, addition);
  }
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

void remove_rules(Reader& reader, yaml::Node& entry, const yaml::Node* starts) {
  for (const Text& start : reader.texts(starts, "'remove_rules'")) {
    yaml::Node* signature = editable(entry, "signature");
    yaml::Node* rules = signature ? editable(*signature, "shape_rules") : nullptr;
    const std::string prefix = without_spaces(start.value);
    const auto matches = [&](const yaml::NodePtr& rule) {
      return !prefix.empty() && without_spaces(rule->text.value).starts_with(prefix);
    };
    if (rules && std::erase_if(rules->items, matches) > 0) continue;
    reader.report("invalid-value", reader.at(start), "no rule of the entry starts with this text",
                  "copy the start of the rule, or remove this item");
  }
}

/// Calls `change(row)` on a copy of each workload. Gives whether any call returned true.
template <class Change>
bool change_rows(yaml::Node& entry, const Change& change) {
  bool changed = false;
  yaml::Node* rows = editable(entry, "workloads");
  for (yaml::NodePtr& row : rows ? rows->items : std::span<yaml::NodePtr>()) {
    const auto copy = std::make_shared<yaml::Node>(*row);
    changed |= change(*copy);
    row = copy;
  }
  return changed;
}

/// A key may get several new names, or none.
void rename_key(Reader& reader, yaml::Node& entry, const Entry& renaming) {
  const yaml::Node* target =
      renaming.value->kind == YamlKind::null ? nullptr : renaming.value.get();
  const std::vector<Text> names = reader.texts(target, "a key's new name");
  const bool found = change_rows(entry, [&](yaml::Node& row) {
    const Entry* old = row.entry(renaming.key.value);
    if (!old) return false;
    const yaml::NodePtr value = old->value;
    erase_key(row, renaming.key.value);
    for (const Text& name : names) set_key(row, {name, value});
    return true;
  });
  if (found) return;
  reader.report("unknown-workload-key", reader.at(renaming.key),
                fmt::format("no workload has the key '{}'", renaming.key.value),
                "correct it, or remove it");
}

void set_in_rows(Reader& reader, yaml::Node& entry, const Entry& setting) {
  const std::span<const Entry> values = reader.entries(setting.value.get(), "an item of 'rows'");
  const bool found = change_rows(entry, [&](yaml::Node& row) {
    const yaml::Node* label = row.find("label");
    if (fnmatch(setting.key.value.c_str(), label ? label->text.value.c_str() : "", 0) != 0)
      return false;
    for (const Entry& value : values) set_key(row, value);
    return true;
  });
  if (found) return;
  reader.report("invalid-value", reader.at(setting.key),
                fmt::format("no workload's label matches '{}'", setting.key.value),
                "write a label, or a glob such as \"*\"");
}

}  // namespace

yaml::Node with_overlay(Reader& reader, yaml::Node entry, const Entry& overlay) {
  if (!reader.check_size(*overlay.value, "the overlay")) return entry;
  const Fields fields =
      reader.fields(overlay.value.get(), keys::kOverlay, reader.at(overlay.key), "an overlay");
  remove_rules(reader, entry, fields["remove_rules"]);
  for (const Entry& renaming : reader.entries(fields["rename"], "'rename'"))
    rename_key(reader, entry, renaming);
  for (const Entry& setting : reader.entries(fields["rows"], "'rows'"))
    set_in_rows(reader, entry, setting);
  for (const char* key : {"ref_api", "status", "signature", "workloads", "roofline", "check"}) {
    if (fields[key] && fields.entry(key)->key.value == key) merge(entry, "", *fields.entry(key));
  }
  return entry;
}

}  // namespace poolcheck::spec
