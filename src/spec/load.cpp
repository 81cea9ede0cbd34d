#include "spec/load.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "spec/files.hpp"
#include "spec/overlay.hpp"
#include "spec/parametric/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

namespace fs = std::filesystem;
using YamlKind = yaml::Node::Kind;

/// An op's entry, or an overlay for one, and the file that holds it.
struct Item {
  yaml::Entry entry;
  std::shared_ptr<const Source> source;
  Dialect dialect = Dialect::classic;
};

/// What one file holds.
struct Contents {
  std::vector<yaml::Entry> ops;
  std::vector<yaml::Entry> overlays;
  std::vector<yaml::Entry> adts;
};

/// Gathers the entries of all files first, since an overlay or a type may stand in any of them.
class Loader {
 public:
  explicit Loader(const LoadOptions& options) : options_(options) {}

  void add_path(const fs::path& path) {
    const SpecFiles files = spec_files(path);
    for (const fs::path& file : files.found) add_file(file);
    for (const fs::path& file : files.hidden) skip_hidden(file.string());
  }

  void add_text(const std::string& name, std::string_view bytes) {
    if (bytes.size() > yaml::kMaxFileBytes) return too_large(name);
    source_ = std::make_shared<const Source>(name, bytes);
    // Other tools keep their settings in hidden files, which a shell or a hook may name.
    if (fs::path(name).filename().string().starts_with('.') &&
        source_->text().find("signature") == std::string::npos &&
        source_->text().find("extend:") == std::string::npos) {
      return skip_hidden(name);
    }
    const std::size_t findings = specs_.diagnostics.size();
    Contents contents;
    for (const yaml::NodePtr& document : yaml::parse(*source_, specs_.diagnostics))
      gather(*document, contents);
    if (contents.ops.empty() && contents.overlays.empty() && contents.adts.empty() &&
        specs_.diagnostics.size() == findings) {
      report("no-ops", source_->locate(0), "the file holds no op",
             "a spec file maps op names to their entries");
    }
    const bool any_parametric = std::ranges::any_of(contents.ops, [](const yaml::Entry& op) {
      return parametric::is_parametric(*op.value, false);
    });
    for (const yaml::Entry& op : contents.ops) {
      const bool parametric = parametric::is_parametric(*op.value, any_parametric);
      ops_.push_back({op, source_, parametric ? Dialect::parametric : Dialect::classic});
    }
    for (const yaml::Entry& overlay : contents.overlays) overlays_.push_back({overlay, source_});
    for (const auto& [type, definition] : contents.adts)
      adts_.insert({type.value, {definition, source_}});
  }

  SpecSet finish() {
    for (const Item& op : ops_) add_op(op);
    note_unused_overlays();
    link_gradients(specs_);
    return std::move(specs_);
  }

 private:
  void report(std::string_view code, const Location& where, std::string message, std::string fix,
              std::string op = {}) {
    specs_.diagnostics.push_back(
        source_->diagnostic(code, where, std::move(op), std::move(message), std::move(fix)));
  }

  void add_file(const fs::path& path) {
    // A file that is named twice, or by itself and by its folder, is read once.
    std::error_code unreadable;
    const fs::path identity = fs::canonical(path, unreadable);
    if (!unreadable && !files_.insert(identity).second) return;
    const std::size_t known = ops_.size();
    add_text(path.string(), read_up_to_limit(path));
    if (std::ranges::count(std::span(ops_).subspan(known), Dialect::parametric, &Item::dialect) > 0)
      add_types_beside(path);
  }

  /// TileOPs keeps the types that its files share in one types.yaml beside them.
  void add_types_beside(const fs::path& path) {
    const fs::path types = path.parent_path() / "types.yaml";
    std::error_code unreadable;
    if (fs::is_regular_file(types, unreadable) &&
        read_up_to_limit(types).find("adts:") != std::string::npos)
      add_file(types);
  }

  void skip_hidden(const std::string& name) {
    source_ = std::make_shared<const Source>(name, "");
    report("not-checked", source_->locate(0), "this hidden file was not read as a spec",
           "if it is one, remove the dot from its name or its folder's");
  }

  void too_large(const std::string& name) {
    source_ = std::make_shared<const Source>(name, "");
    report("limit-exceeded", source_->locate(0),
           fmt::format("the file is larger than {} MiB, which is the limit",
                       yaml::kMaxFileBytes >> 20),
           "split it");
  }

  void gather(const yaml::Node& document, Contents& contents) {
    if (document.kind == YamlKind::null) return;
    if (document.kind != YamlKind::mapping || document.find("signature")) {
      report("invalid-value", source_->locate(document.text.offset),
             "a spec file must map op names to their entries",
             "start with a line such as 'MyFwdOp:', and indent the entry under it");
      return;
    }
    for (const yaml::Entry& entry : document.entries) {
      const std::string& name = entry.key.value;
      const bool holds_entries = !entry.value->find("signature");
      if (name == "ops" && holds_entries) {
        gather(*entry.value, contents);  // Older manifests wrap their entries.
      } else if ((name == "extend" || name == "adts") && holds_entries &&
                 entry.value->kind == YamlKind::mapping) {
        std::ranges::copy(entry.value->entries,
                          std::back_inserter(name == "adts" ? contents.adts : contents.overlays));
      } else if (!name.starts_with("x-") && !name.starts_with('.')) {
        contents.ops.push_back(entry);
      }
    }
  }

  void add_op(const Item& item) {
    source_ = item.source;
    const yaml::Entry& entry = item.entry;
    OpSpec op{.name = entry.key.value,
              .location = source_->locate(entry.key),
              .dialect = item.dialect,
              .source = source_};
    const auto [first, added] = op_locations_.try_emplace(op.name, op.location);
    if (!added) {
      report("duplicate-key", op.location,
             fmt::format("the op '{}' is already defined at {}:{}", op.name, first->second.file,
                         first->second.line),
             "remove or rename one of them", op.name);
      return;
    }
    if (entry.value->kind != YamlKind::mapping) {
      report("invalid-value", op.location,
             fmt::format("'{}' is not followed by an op's entry", op.name),
             "indent the entry under it, or start a key that is not an op with 'x-'", op.name);
      return;
    }
    Reader reader(op, options_, specs_.diagnostics);
    yaml::Node node = with_indentation_mended(reader, *entry.value);
    for (const Item& overlay : overlays_) {
      if (overlay.entry.key.value != op.name) continue;
      op.other_sources.push_back(overlay.source);
      node = with_overlay(reader, std::move(node), overlay.entry);
    }
    if (op.dialect == Dialect::parametric) {
      parametric::read_entry(reader, node, adts_);
    } else {
      read_entry(reader, node);
    }
    specs_.ops.push_back(std::move(op));
  }

  /// One overlay file may serve a whole manifest, of which only a part was named.
  void note_unused_overlays() {
    std::map<const Source*, std::vector<const Item*>> unused;
    for (const Item& overlay : overlays_) {
      if (!op_locations_.contains(overlay.entry.key.value))
        unused[overlay.source.get()].push_back(&overlay);
    }
    for (const auto& [file, items] : unused) {
      source_ = items[0]->source;
      std::vector<std::string> names;
      for (const Item* item : items) names.push_back(item->entry.key.value);
      report(
          "not-checked", source_->locate(items[0]->entry.key),
          fmt::format("the specs that were read lack what this file extends: {:.200}",
                      fmt::format("{}", fmt::join(names, ", "))),
          did_you_mean(names[0], declared_names(specs_.ops), "give the files with those ops too"));
    }
  }

  const LoadOptions& options_;
  SpecSet specs_;
  std::shared_ptr<const Source> source_;
  std::set<fs::path> files_;
  std::vector<Item> ops_;
  std::vector<Item> overlays_;
  parametric::Adts adts_;
  std::unordered_map<std::string, Location> op_locations_;
};

}  // namespace

SpecSet load(const std::vector<fs::path>& paths, const LoadOptions& options) {
  Loader loader(options);
  for (const fs::path& path : paths) loader.add_path(path);
  return loader.finish();
}

SpecSet load_text(const std::string& name, std::string_view bytes, const LoadOptions& options) {
  Loader loader(options);
  loader.add_text(name, bytes);
  return loader.finish();
}

}  // namespace poolcheck::spec
