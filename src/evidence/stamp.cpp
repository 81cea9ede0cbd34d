#include "evidence/stamp.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/nvrtc_options.hpp"
#include "cases/generate.hpp"
#include "evidence/file_names.hpp"
#include "evidence/sources.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;

/// ":symbol" of FILE:symbol, or nothing.
std::string symbol_part(const std::string& kernel) {
  return kernel.substr(file_of(kernel).string().size());
}

/// `in_spec` is what the spec names there. Any other path to that file gets the spec's spelling.
std::string portable_name(const spec::OpSpec& op, const std::string& name,
                          const std::string& in_spec) {
  if (!names_a_file(name)) return name;
  std::error_code absent;
  const bool own = name == in_spec || fs::equivalent(file_of(name), file_of(in_spec), absent);
  return name_from(spec_folder(op), file_of(own ? in_spec : name)) + symbol_part(name);
}

}  // namespace

bool names_a_file(const std::string& kernel) {
  return !kernel.empty() && kernel != "builtin" && kernel != "torch" && kernel != "torch.compile";
}

fs::path file_of(const std::string& kernel) {
  const std::size_t colon = kernel.rfind(':');
  const fs::path before = kernel.substr(0, colon);
  return before.has_extension() && kernel.find('/', colon) == std::string::npos ? before
                                                                                : fs::path(kernel);
}

std::vector<cases::Case> required_cases(const spec::OpSpec& op) {
  // The seed picks only the values, so any will do.
  std::vector<cases::Case> all = cases::declared(op, 0);
  std::ranges::move(cases::generated(op, cases::Depth::quick, 0), std::back_inserter(all));
  return all;
}

// Spelt out here, so that the wording of messages is free to change.
std::string fingerprint_suite(const std::vector<cases::Case>& required) {
  std::string text;
  for (const cases::Case& item : required) {
    text += fmt::format("\n{} {}", item.id, to_string(item.fill));
    for (const TensorDesc& input : item.call.inputs) {
      if (!input.present) continue;
      text += fmt::format(" {} [{}] [{}] {}", info(input.dtype).name, fmt::join(input.shape, ","),
                          fmt::join(input.strides, ","), input.storage_offset);
    }
    for (const Param& param : item.call.params) text += ' ' + to_string(param.value);
  }
  return fingerprint(text);
}

Subject subject_of(const spec::OpSpec& op) { return {op.check.kernel, op.check.reference}; }

Subject portable(const spec::OpSpec& op, const Subject& subject) {
  // The default differs from case to case, and only the tightest level is never looser than it.
  const bool looser = subject.precision > op.check.precision.value_or(Precision::float32);
  return {portable_name(op, subject.kernel, op.check.kernel),
          portable_name(op, subject.reference, op.check.reference),
          looser ? subject.precision : std::nullopt};
}

Subject located(const spec::OpSpec& op, const Subject& subject) {
  const auto locate = [&](const std::string& name) {
    return names_a_file(name) ? (spec_folder(op) / name).lexically_normal().string() : name;
  };
  return {locate(subject.kernel), locate(subject.reference), subject.precision};
}

bool is_own_reference(const spec::OpSpec& op, const Subject& subject) {
  // Where PyTorch has no such op, `torch` runs the reference.
  if (subject.kernel == "torch") return op.ref_api.empty() || op.ref_api == "none";
  if (!names_a_file(subject.kernel) || !names_a_file(subject.reference)) return false;
  const auto function = [](const std::string& name) {
    const std::string symbol = symbol_part(name);
    return symbol.size() > 1 ? symbol : ":run";
  };
  if (function(subject.kernel) != function(subject.reference)) return false;
  const fs::path kernel = file_of(subject.kernel);
  const fs::path reference = file_of(subject.reference);
  std::error_code absent;
  // Equal files in two folders may import different modules.
  return fs::equivalent(kernel, reference, absent) ||
         (fs::equivalent(fs::absolute(kernel).parent_path(), fs::absolute(reference).parent_path(),
                         absent) &&
          fingerprint_if_present(kernel) == fingerprint_if_present(reference));
}

fs::path sources_folder(const spec::OpSpec& op) {
  std::error_code absent;
  const auto exists = [&](const fs::path& source) { return fs::exists(source, absent); };
  const bool copied =
      op.check.kernel == "builtin" && std::ranges::none_of(op.check.sources, exists);
  return copied ? fs::weakly_canonical(install_root() / "share/poolcheck/specs") : spec_folder(op);
}

std::vector<std::string> further_sources(const spec::OpSpec& op, const fs::path& evidence_folder) {
  const fs::path folder = sources_folder(op);
  std::vector<fs::path> roots = op.check.sources;
  for (fs::path& root : roots) root = folder / name_from(spec_folder(op), root);
  if (roots.empty() && op.check.kernel == "builtin") roots = {folder / "../src/kernels"};
  // The spec has a fingerprint of its own, and recording must not make its own evidence stale.
  const std::set<std::string> names =
      source_files(folder, roots, {op.location.file, evidence_folder});
  return {names.begin(), names.end()};
}

Stamp take_stamp(const spec::OpSpec& op, const Subject& subject,
                 const std::vector<cases::Case>& required, const fs::path& evidence_folder) {
  Stamp stamp{.subject = portable(op, subject),
              .spec = op.fingerprint,
              .suite = fingerprint_suite(required),
              .rules = report::kJudgingRulesVersion};
  if (subject.kernel == "builtin") {
    stamp.options = fingerprint(fmt::to_string(fmt::join(kNvrtcOptions, " ")));
  }
  const fs::path folder = spec_folder(op);
  for (const std::string& name :
       {stamp.subject.kernel, stamp.subject.reference, portable_name(op, op.check.inputs, ""),
        portable_name(op, op.check.forward_reference, "")}) {
    // A library differs with each compiler, so its sources stand for it where the spec names them.
    if (!names_a_file(name) || (is_library(file_of(name)) && !op.check.sources.empty())) continue;
    stamp.sources[file_of(name)] = fingerprint_file((folder / file_of(name)).lexically_normal());
  }
  const fs::path further = sources_folder(op);
  for (const std::string& name : further_sources(op, evidence_folder)) {
    stamp.sources[name] = fingerprint_file(further / name);
  }
  return stamp;
}

std::map<std::string, std::string> fingerprint_loaded(const spec::OpSpec& op,
                                                      std::span<const report::CaseResult> results) {
  std::set<std::string> files;
  for (const report::CaseResult& result : results) {
    if (result.loaded) files.insert(result.loaded->files.begin(), result.loaded->files.end());
  }
  const fs::path folder = spec_folder(op);
  std::map<std::string, std::string> fingerprints;
  for (const std::string& file : files) {
    // Each node of a cluster may have built its own library.
    if (is_library(file)) continue;
    fingerprints[op.name + ' ' + name_from(folder, file)] = fingerprint_if_present(file);
  }
  return fingerprints;
}

}  // namespace poolcheck::evidence
