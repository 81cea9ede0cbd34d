#include "evidence/staleness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "evidence/file_names.hpp"
#include "report/format.hpp"

namespace poolcheck::evidence {
namespace {

std::vector<std::string> changed_sources(const spec::OpSpec& op, const Record& record,
                                         const Stamp& now) {
  const auto& then = record.stamp.sources;
  std::vector<std::string> files;
  for (const auto& [file, content] : now.sources) {
    const auto old = then.find(file);
    if (old == then.end()) {
      files.push_back(file + " is new");
    } else if (old->second != content) {
      files.push_back(file);
    }
  }
  for (const auto& [file, content] : then) {
    if (now.sources.contains(file)) continue;
    const std::string on_disk = fingerprint_if_present(sources_folder(op) / file);
    if (on_disk != content) {
      files.push_back(on_disk.empty() ? file + " is gone" : file);
    } else if (record.digest != Digest::absent) {
      // Evidence without a digest lists what the kernel included too, which no spec names.
      files.push_back(file + " is no longer named");
    }
  }
  return files;
}

}  // namespace

Staleness staleness(const spec::OpSpec& op, const Record& record, const Stamp& now) {
  const Stamp& then = record.stamp;
  const bool old_format = record.digest == Digest::absent;
  FileChanges loaded = old_format ? FileChanges{} : compare_with_disk(op, then, record.loaded);
  std::vector<std::string> files = changed_sources(op, record, now);
  std::ranges::move(loaded.changed, std::back_inserter(files));
  const bool same_spec = then.spec == now.spec;
  const bool same_subject = then.subject == now.subject;
  return {
      .code_changed = !same_spec || !same_subject || !files.empty(),
      .what_changed = report::join(
          {same_spec ? "" : "the spec entry", same_subject ? "" : "the kernel or its reference",
           files.empty() ? "" : fmt::format("the kernel's sources ({})", report::some_of(files)),
           old_format || then.options == now.options ? "" : "NVRTC's options",
           then.rules == now.rules ? "" : "poolcheck's judging rules",
           same_spec && then.suite != now.suite ? "poolcheck's generated cases" : "",
           old_format ? "what poolcheck records" : ""},
          " and "),
      .unseen = std::move(loaded.unseen)};
}

}  // namespace poolcheck::evidence
