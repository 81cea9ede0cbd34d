#include "spec/read/reader.hpp"

namespace poolcheck::spec {

std::optional<EntryFields> read_header(Reader& reader, const yaml::Node& node,
                                       std::span<const keys::Key> entry_keys,
                                       std::span<const keys::Key> signature_keys) {
  OpSpec& op = reader.op;
  const Fields fields = reader.fields(&node, entry_keys, op.location, "the entry");
  const auto place = [&](std::string_view key, const Location& otherwise) {
    return fields[key] ? reader.at(*fields[key]) : otherwise;
  };
  op.fingerprint = entry_fingerprint(node);
  op.ref_api = reader.string(fields["ref_api"], "'ref_api'");
  op.ref_api_location = place("ref_api", op.location);
  const std::string status =
      reader.word(fields["status"], "'status'", {"implemented", "spec-only"});
  op.status = status == "implemented" ? Status::implemented : Status::spec_only;
  op.status_location = place("status", op.location);
  reader.text(fields["family"], "'family'");
  reader.flag(fields["torch_compile_fullgraph"], "'torch_compile_fullgraph'");
  reader.fields(fields["source"], keys::kSource, op.location, "'source'");
  if (!fields["signature"] || !reader.check_size(*fields["signature"], "'signature'"))
    return std::nullopt;

  const Location signature_location = reader.at(fields.entry("signature")->key);
  const Fields signature =
      reader.fields(fields["signature"], signature_keys, signature_location, "'signature'");
  const yaml::Entry* rules = signature.entry("shape_rules");
  op.rules_location = rules ? reader.at(rules->key) : signature_location;
  const yaml::Entry* workloads = fields.entry("workloads");
  op.workloads_location = workloads ? reader.at(workloads->key) : op.location;
  return EntryFields{fields, signature};
}

void read_entry(Reader& reader, const yaml::Node& node) {
  const std::optional<EntryFields> parts =
      read_header(reader, node, keys::kEntry, keys::kSignature);
  if (!parts || !declare_arguments(reader, parts->signature)) return;
  const Fields& fields = parts->entry;
  // The other parts need only the names, so a faulty dtype or type does not hide their faults.
  const bool bindable = read_signature(reader, parts->signature);
  read_rules(reader, parts->signature, fields);
  read_workloads(reader, fields["workloads"]);
  read_check(reader, fields["check"]);
  reader.program.elem_bytes_slot = reader.program.add_slot("elem_bytes");
  if (fields["roofline"] && reader.check_size(*fields["roofline"], "'roofline'"))
    read_roofline(reader, *fields.entry("roofline"));
  if (bindable) reader.op.program = std::make_shared<const Program>(std::move(reader.program));
}

}  // namespace poolcheck::spec
