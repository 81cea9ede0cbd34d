// A key that is indented one level wrong is still valid YAML. Read where it stands, it would give a
// finding for itself, one for its absence and one for each use.

#include <fmt/format.h>

#include <algorithm>

#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

using Keys = std::span<const keys::Key>;
using yaml::Entry;

bool has(Keys keys, const Entry& entry) {
  return std::ranges::count(keys, entry.key.value, &keys::Key::name) > 0;
}

bool declares_argument(const Entry& entry) {
  return entry.value->find("dtype") != nullptr || entry.value->find("type") != nullptr;
}

/// A mapping under a key of another.
struct Section {
  std::string_view name;
  Keys keys;  ///< Empty where the keys are the spec's own names.
};

class Mender {
 public:
  explicit Mender(Reader& reader) : reader_(reader) {}

  /// Moves keys between `outer` and its section, and gives the section. Null if there is none.
  yaml::Node* mend(yaml::Node& outer, Keys outer_keys, const Section& section) {
    const auto place = std::ranges::find(
        outer.entries, section.name, [](const Entry& entry) -> auto& { return entry.key.value; });
    if (place == outer.entries.end() || place->value->kind != yaml::Node::Kind::mapping)
      return nullptr;
    const auto inner = std::make_shared<yaml::Node>(*place->value);
    place->value = inner;

    const auto belongs_inside = [&](const Entry& entry) {
      if (has(outer_keys, entry) || inner->entry(entry.key.value)) return false;
      if (!section.keys.empty()) return has(section.keys, entry);
      return section.name == "vars" ? outer.entry("flops") && outer.entry("bytes")
                                    : declares_argument(entry);
    };
    const auto end = std::find_if_not(place + 1, outer.entries.end(), belongs_inside);
    for (const Entry& entry : std::span(place + 1, end)) {
      report(entry, fmt::format("indent it under '{}'", section.name));
      inner->entries.push_back(entry);
    }
    outer.entries.erase(place + 1, end);

    std::vector<Entry> kept;
    std::vector<Entry>* holder = &kept;
    for (const Entry& entry : inner->entries) {
      if (!has(outer_keys, entry) || has(section.keys, entry) || outer.entry(entry.key.value) ||
          declares_argument(entry)) {
        holder->push_back(entry);
        continue;
      }
      report(entry, fmt::format("move it out of '{0}', to line up with '{0}'", section.name));
      outer.entries.push_back(entry);
      if (entry.value->kind != yaml::Node::Kind::null) continue;
      // The key alone has moved, so its own entries follow it.
      const auto own = std::make_shared<yaml::Node>(yaml::Node{
          .kind = yaml::Node::Kind::mapping, .weight = inner->weight, .text = entry.value->text});
      outer.entries.back().value = own;
      holder = &own->entries;
    }
    inner->entries = std::move(kept);
    return inner.get();
  }

 private:
  void report(const Entry& entry, std::string fix) {
    reader_.report("misplaced-key", reader_.at(entry.key),
                   fmt::format("'{}' is at the wrong level", entry.key.value), std::move(fix));
  }

  Reader& reader_;
};

}  // namespace

yaml::Node with_indentation_mended(Reader& reader, yaml::Node entry) {
  Mender mender(reader);
  const bool classic = reader.op.dialect == Dialect::classic;
  const Keys entry_keys = classic ? Keys(keys::kEntry) : keys::kParametricEntry;
  const Keys signature_keys = classic ? Keys(keys::kSignature) : keys::kParametricSignature;
  if (yaml::Node* signature = mender.mend(entry, entry_keys, {"signature", signature_keys})) {
    for (const char* name : {"inputs", "outputs", "params"})
      mender.mend(*signature, signature_keys, {name});
  }
  yaml::Node* roofline = mender.mend(entry, entry_keys, {"roofline", keys::kRoofline});
  if (roofline) mender.mend(*roofline, keys::kRoofline, {"vars"});
  mender.mend(entry, entry_keys, {"check", keys::kCheck});
  return entry;
}

}  // namespace poolcheck::spec
