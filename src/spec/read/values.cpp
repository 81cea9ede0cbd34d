// `check.values`: what each input may hold.

#include <fmt/format.h>

#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

std::optional<Expression> read_bound(Reader& reader, const yaml::Node* node) {
  std::optional<Expression> bound = reader.expression(node, "a bound");
  return bound && resolve_value(reader, *bound) ? bound : std::nullopt;
}

void read_named_kind(Reader& reader, const yaml::Node& node, ValueDomain& domain) {
  const std::string word =
      reader.word(&node, "a kind of values", {"positive", "mask", "permutation", "finite"});
  if (word == "positive") domain.kind = ValueKind::positive;
  if (word == "mask") domain.kind = ValueKind::mask;
  if (word == "permutation") domain.kind = ValueKind::permutation;
}

void read_range(Reader& reader, const yaml::Node& range, ValueForm& form) {
  form.domain.kind = ValueKind::range;
  if (range.items.size() != 2) {
    return reader.report("invalid-value", reader.at(range), "'range' must be two bounds",
                         "write the lowest and the highest value, such as [0, 1]");
  }
  form.low = read_bound(reader, range.items[0].get());
  form.high = read_bound(reader, range.items[1].get());
}

void read_bounded_kind(Reader& reader, const yaml::Node& node, ValueForm& form) {
  const int errors = reader.errors();
  const Fields fields = reader.fields(&node, keys::kValues, form.location, "an item of 'values'");
  if (reader.errors() > errors) return;
  if (!!fields["range"] + !!fields["index"] + !!fields["offsets"] != 1) {
    return reader.report("invalid-value", form.location,
                         "an item of 'values' needs one of 'range', 'index' and 'offsets'",
                         "write it as {index: N}, or as a word such as positive");
  }
  if (fields["range"]) {
    read_range(reader, *fields["range"], form);
  } else {
    form.domain.kind = fields["index"] ? ValueKind::index : ValueKind::offsets;
    form.size = read_bound(reader, fields[fields["index"] ? "index" : "offsets"]);
  }
  form.sentinel = read_bound(reader, fields["sentinel"]);
  form.domain.distinct = reader.flag(fields["distinct"], "'distinct'");
  form.domain.sorted = reader.flag(fields["sorted"], "'sorted'");
  form.domain.allow_empty = !fields["empty"] || reader.flag(fields["empty"], "'empty'");
  for (const std::string_view key : {"sentinel", "distinct", "sorted", "empty"}) {
    const char* owner = key == "empty" ? "offsets" : "index";
    if (!fields[key] || fields[owner]) continue;
    reader.report("invalid-value", reader.at(fields.entry(key)->key),
                  fmt::format("'{}' goes only with '{}'", key, owner), "remove it");
  }
}

}  // namespace

void read_values(Reader& reader, const yaml::Node* values) {
  const std::vector<std::string> inputs = declared_names(reader.op.inputs);
  for (const yaml::Entry& entry : reader.entries(values, "'values'")) {
    if (!reader.is_among(entry.key, inputs, "an input")) continue;
    const int errors = reader.errors();
    ValueForm form{.location = reader.at(entry.key)};
    if (entry.value->kind == yaml::Node::Kind::scalar) {
      read_named_kind(reader, *entry.value, form.domain);
    } else {
      read_bounded_kind(reader, *entry.value, form);
    }
    if (reader.errors() > errors) continue;
    reader.op.check.values[entry.key.value] = {form.domain.kind, form.location};
    reader.program.tensors[*reader.program.tensor_slot(entry.key.value)].values = std::move(form);
  }
}

}  // namespace poolcheck::spec
