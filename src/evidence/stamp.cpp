#include "evidence/stamp.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.hpp"
#include "cases/generate.hpp"
#include "evidence/sources.hpp"
#include "report/result.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;

std::string with_file(const std::string& kernel, const fs::path& file) {
  return file.string() + kernel.substr(file_of(kernel).string().size());
}

fs::path spec_folder(const spec::OpSpec& op) {
  return fs::absolute(op.location.file).lexically_normal().parent_path();
}

/// `in_spec` is what the spec names there. Any other path to that file gets the spec's spelling.
std::string portable_name(const spec::OpSpec& op, const std::string& name,
                          const std::string& in_spec) {
  if (!names_a_file(name)) return name;
  std::error_code absent;
  const bool own = name == in_spec || fs::equivalent(file_of(name), file_of(in_spec), absent);
  const fs::path file = fs::absolute(file_of(own ? in_spec : name)).lexically_normal();
  return with_file(name, file.lexically_relative(spec_folder(op)));
}

/// The built-in kernels' sources come with poolcheck, so a spec that lies elsewhere finds them too.
fs::path folder_of_sources(const spec::OpSpec& op) {
  std::error_code absent;
  const auto exists = [&](const fs::path& source) { return fs::exists(source, absent); };
  const bool copied =
      op.check.kernel == "builtin" && std::ranges::none_of(op.check.sources, exists);
  return copied ? fs::weakly_canonical(install_root() / "share/poolcheck/specs") : spec_folder(op);
}

/// A library differs with each compiler, so its sources stand for it where the spec names them.
bool is_built_from_sources(const spec::OpSpec& op, const std::string& kernel) {
  return file_of(kernel).extension() == ".so" && !op.check.sources.empty();
}

/// Git may check a text file out with either line ending.
std::string fingerprint_file(const fs::path& file) {
  const std::string content = read_file(file);
  if (content.find('\0') != std::string::npos) return fingerprint(content);
  std::string text;
  text.reserve(content.size());
  for (std::size_t from = 0; from < content.size();) {
    const std::size_t end = std::min(content.find("\r\n", from), content.size());
    text.append(content, from, end - from);
    from = end + 1;
  }
  return fingerprint(text);
}

/// Spelt out here, so that the wording of messages is free to change.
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

}  // namespace

bool names_a_file(const std::string& kernel) {
  return !kernel.empty() && kernel != "builtin" && kernel != "torch";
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

Subject subject_of(const spec::OpSpec& op) { return {op.check.kernel, op.check.reference}; }

Subject portable(const spec::OpSpec& op, const Subject& subject) {
  return {portable_name(op, subject.kernel, op.check.kernel),
          portable_name(op, subject.reference, op.check.reference)};
}

Subject located(const spec::OpSpec& op, const Subject& subject) {
  const auto locate = [&](const std::string& name) {
    return names_a_file(name) ? (spec_folder(op) / name).lexically_normal().string() : name;
  };
  return {locate(subject.kernel), locate(subject.reference)};
}

Stamp take_stamp(const spec::OpSpec& op, const Subject& subject,
                 const std::vector<cases::Case>& required, const fs::path& evidence_folder) {
  Stamp stamp{portable(op, subject),
              op.fingerprint,
              {},
              fingerprint_suite(required),
              report::kJudgingRulesVersion};
  const auto add = [&](const fs::path& folder, std::vector<fs::path> names) {
    for (fs::path& name : names) name = (folder / name).lexically_normal();
    // The spec has a fingerprint of its own, and recording must not make its own evidence stale.
    for (const fs::path& file : source_files(names, {op.location.file, evidence_folder})) {
      stamp.sources[file.lexically_relative(folder)] = fingerprint_file(file);
    }
  };
  std::vector<fs::path> named;
  for (const std::string& name : {stamp.subject.kernel, stamp.subject.reference}) {
    if (names_a_file(name) && !is_built_from_sources(op, name)) named.push_back(file_of(name));
  }
  add(spec_folder(op), named);
  std::vector<fs::path> further = op.check.sources;
  for (fs::path& source : further) source = source.lexically_relative(spec_folder(op));
  if (further.empty() && op.check.kernel == "builtin") further = {"../src/kernels"};
  add(folder_of_sources(op), further);
  return stamp;
}

std::string source_newer_than_library(const spec::OpSpec& op, const Stamp& stamp) {
  const std::string& kernel = stamp.subject.kernel;
  if (kernel != "builtin" && !is_built_from_sources(op, kernel)) return "";
  const fs::path library = kernel == "builtin" ? install_root() / "lib/libpoolcheck_kernels.so"
                                               : spec_folder(op) / file_of(kernel);
  std::error_code absent;
  const auto built = fs::last_write_time(library, absent);
  if (absent) return "";
  for (const auto& [name, content] : stamp.sources) {
    if (name == file_of(stamp.subject.reference)) continue;
    if (fs::last_write_time(folder_of_sources(op) / name, absent) > built) return name;
  }
  return "";
}

}  // namespace poolcheck::evidence
