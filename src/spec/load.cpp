#include "spec/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>
#include <unordered_map>

#include "base/errors.hpp"
#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

namespace fs = std::filesystem;
using Kind = yaml::Node::Kind;

/// The path itself, or a folder's YAML files in the order of their names, hidden ones aside.
std::vector<fs::path> spec_files(const fs::path& path) {
  std::vector<fs::path> files;
  try {
    if (!fs::is_directory(path)) return {path};
    for (fs::recursive_directory_iterator it(path), end; it != end; ++it) {
      const fs::path extension = it->path().extension();
      if (it->path().filename().string().starts_with('.')) {
        it.disable_recursion_pending();
      } else if ((extension == ".yaml" || extension == ".yml") && !it->is_directory()) {
        files.push_back(it->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw UsageError(fmt::format("cannot read {}: {}", path.string(), error.code().message()));
  }
  if (files.empty())
    throw UsageError(fmt::format("there is no .yaml or .yml file in {}", path.string()));
  std::ranges::sort(files);
  return files;
}

/// Stops just past the limit, since a pipe has no size to ask for.
std::string read_up_to_limit(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::string block(std::size_t{1} << 16, '\0');
  while (file && bytes.size() <= yaml::kMaxFileBytes) {
    bytes.append(block, 0, file.read(block.data(), std::ssize(block)).gcount());
  }
  if (!file && !file.eof())
    throw UsageError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  return bytes;
}

/// The first key of an entry that only TileOPs' newer dialect has.
const Text* newer_dialect_key(const yaml::Node& entry) {
  std::vector<const yaml::Node*> places{&entry, entry.find("signature")};
  if (const yaml::Node* workloads = entry.find("workloads")) {
    for (const yaml::NodePtr& row : workloads->items) places.push_back(row.get());
  }
  for (const yaml::Node* place : places) {
    for (const char* key : {"forall", "let", "dtype_cases"}) {
      if (const yaml::Entry* found = place ? place->entry(key) : nullptr) return &found->key;
    }
  }
  return nullptr;
}

void read_entry(Reader& reader, const yaml::Node& node) {
  OpSpec& op = reader.op;
  const Fields fields = reader.fields(&node, keys::kEntry, op.location, "the entry");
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
  if (!fields["signature"] || !reader.check_size(*fields["signature"], "'signature'")) return;

  const Location signature_location = reader.at(fields.entry("signature")->key);
  const Fields signature =
      reader.fields(fields["signature"], keys::kSignature, signature_location, "'signature'");
  const yaml::Entry* rules = signature.entry("shape_rules");
  op.rules_location = rules ? reader.at(rules->key) : signature_location;
  const yaml::Entry* workloads = fields.entry("workloads");
  op.workloads_location = workloads ? reader.at(workloads->key) : op.location;
  if (!declare_arguments(reader, signature)) return;

  // The other parts need only the names, so a faulty dtype or type does not hide their faults.
  const bool bindable = read_signature(reader, signature);
  read_rules(reader, signature, fields);
  read_workloads(reader, fields["workloads"]);
  read_check(reader, fields["check"]);
  reader.program.elem_bytes_slot = reader.program.add_slot("elem_bytes");
  if (fields["roofline"] && reader.check_size(*fields["roofline"], "'roofline'"))
    read_roofline(reader, *fields.entry("roofline"));
  if (bindable) op.program = std::make_shared<const Program>(std::move(reader.program));
}

class Loader {
 public:
  explicit Loader(const LoadOptions& options) : options_(options) {}

  SpecSet specs;

  void add_file(const fs::path& path) {
    // A file that is named twice, or by itself and by its folder, is read once.
    std::error_code unreadable;
    const fs::path identity = fs::canonical(path, unreadable);
    if (!unreadable && !files_.insert(identity).second) return;
    add_text(path.string(), read_up_to_limit(path));
  }

  void add_text(const std::string& name, std::string_view bytes) {
    if (bytes.size() > yaml::kMaxFileBytes) return too_large(name);
    source_ = std::make_shared<const Source>(name, bytes);
    const std::size_t findings = specs.diagnostics.size();
    std::vector<const yaml::Entry*> entries;
    const std::vector<yaml::NodePtr> documents = yaml::parse(*source_, specs.diagnostics);
    for (const yaml::NodePtr& document : documents) gather_entries(*document, entries);
    if (entries.empty() && specs.diagnostics.size() == findings) {
      report("no-ops", source_->locate(0), "the file holds no op",
             "a spec file maps op names to their entries");
    }
    for (const yaml::Entry* entry : entries) {
      if (const Text* key = newer_dialect_key(*entry->value)) return newer_dialect(*key);
    }
    for (const yaml::Entry* entry : entries) add_op(*entry);
  }

 private:
  void report(std::string_view code, const Location& where, std::string message, std::string fix,
              std::string op = {}) {
    specs.diagnostics.push_back(
        source_->diagnostic(code, where, std::move(op), std::move(message), std::move(fix)));
  }

  void too_large(const std::string& name) {
    source_ = std::make_shared<const Source>(name, "");
    report("limit-exceeded", source_->locate(0),
           fmt::format("the file is larger than {} MiB, which is the limit",
                       yaml::kMaxFileBytes >> 20),
           "split it");
  }

  /// One finding stands for all such files.
  void newer_dialect(const Text& key) {
    if (!dialect_finding_) {
      dialect_finding_ = specs.diagnostics.size();
      report(
          "unsupported-dialect", source_->locate(key),
          fmt::format("'{}' belongs to TileOPs' newer dialect, which poolcheck does not read yet",
                      key.value),
          "");
    }
    ++dialect_files_;
    specs.diagnostics[*dialect_finding_].fix = fmt::format(
        "write the entries with 'shape_rules' and 'dtypes'; {} not checked",
        dialect_files_ == 1 ? "this file was" : fmt::format("{} such files were", dialect_files_));
  }

  void gather_entries(const yaml::Node& document, std::vector<const yaml::Entry*>& entries) {
    if (document.kind == Kind::null) return;
    if (document.kind != Kind::mapping || document.find("signature")) {
      report("invalid-value", source_->locate(document.text.offset),
             "a spec file must map op names to their entries",
             "start with a line such as 'MyFwdOp:', and indent the entry under it");
      return;
    }
    for (const yaml::Entry& entry : document.entries) {
      const std::string& name = entry.key.value;
      if (name == "ops" && !entry.value->find("signature")) {
        gather_entries(*entry.value, entries);  // Older manifests wrap their entries.
      } else if (!name.starts_with("x-") && !name.starts_with('.')) {
        entries.push_back(&entry);
      }
    }
  }

  void add_op(const yaml::Entry& entry) {
    OpSpec op{.name = entry.key.value, .location = source_->locate(entry.key), .source = source_};
    const auto [first, added] = op_locations_.try_emplace(op.name, op.location);
    if (!added) {
      report("duplicate-key", op.location,
             fmt::format("the op '{}' is already defined at {}:{}", op.name, first->second.file,
                         first->second.line),
             "remove or rename one of them", op.name);
      return;
    }
    if (entry.value->kind != Kind::mapping) {
      report("invalid-value", op.location,
             fmt::format("'{}' is not followed by an op's entry", op.name),
             "indent the entry under it, or start a key that is not an op with 'x-'", op.name);
      return;
    }
    Reader reader(op, options_, specs.diagnostics);
    read_entry(reader, with_indentation_mended(reader, *entry.value));
    specs.ops.push_back(std::move(op));
  }

  const LoadOptions& options_;
  std::shared_ptr<const Source> source_;
  std::set<fs::path> files_;
  std::unordered_map<std::string, Location> op_locations_;
  std::optional<std::size_t> dialect_finding_;
  int dialect_files_ = 0;
};

}  // namespace

SpecSet load(const std::vector<fs::path>& paths, const LoadOptions& options) {
  Loader loader(options);
  for (const fs::path& path : paths) {
    for (const fs::path& file : spec_files(path)) loader.add_file(file);
  }
  link_gradients(loader.specs);
  return std::move(loader.specs);
}

SpecSet load_text(const std::string& name, std::string_view bytes, const LoadOptions& options) {
  Loader loader(options);
  loader.add_text(name, bytes);
  link_gradients(loader.specs);
  return std::move(loader.specs);
}

}  // namespace poolcheck::spec
