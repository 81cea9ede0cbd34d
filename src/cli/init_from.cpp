#include "cli/init_from.hpp"

#include <fmt/format.h>

#include <cctype>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/tools.hpp"
#include "draft/entry.hpp"
#include "draft/from_problem.hpp"
#include "run/child.hpp"

namespace poolcheck::cli {
namespace {

namespace fs = std::filesystem;

/// Importing the user's file may compile a kernel.
constexpr run::Seconds kRequestLimit{600};

/// The user's own Python, running python/poolcheck/drafting.
class Tracer {
 public:
  Tracer()
      : child_({python_program(),
                install_root() / "share/poolcheck/python/poolcheck/drafting/__main__.py"}) {}

  template <class Answer>
  Answer ask(const char* what, Json request) try {
    request["do"] = what;
    const Json reply = Json::parse(child_.exchange(dump(request), kRequestLimit));
    if (reply.contains("error")) throw UsageError(reply.at("error").get<std::string>());
    return reply.get<Answer>();
  } catch (const std::invalid_argument& error) {  // A dtype that specs cannot name.
    throw UsageError(error.what());
  } catch (const run::ChildLost& lost) {
    throw Unavailable(fmt::format(
        "tracing with {} failed ({}); set POOLCHECK_PYTHON to a Python that has PyTorch\n{}",
        python_program(), lost.what(), child_.output_tail()));
  }

 private:
  run::Child child_;
};

std::pair<fs::path, std::string> split_source(const std::string& source) {
  const std::size_t colon = source.rfind(".py:");
  if (colon == std::string::npos || fs::exists(source)) return {source, ""};
  return {source.substr(0, colon + 3), source.substr(colon + 4)};
}

}  // namespace

fs::path draft_from(const FromOptions& options, fs::path file) {
  const auto [path, symbol] = split_source(options.source);
  for (const fs::path& given : {path, options.workloads.empty() ? path : options.workloads}) {
    if (!fs::exists(given)) throw UsageError(fmt::format("{} does not exist", given.string()));
  }
  Tracer tracer;
  const Json named{
      {"file", fs::absolute(path)}, {"symbol", symbol}, {"workloads", options.workloads}};
  const draft::Source source{
      .read =
          [&](const draft::NamedSizes& sizes) {
            Json request = named;
            request["sizes"] = sizes;
            return tracer.ask<draft::Problem>("read", request);
          },
      .trace = [&](const auto& request) { return tracer.ask<draft::Trace>("trace", request); }};

  draft::Problem problem;
  fs::path reference = path;
  std::string text;
  try {
    problem = draft::read_problem(source, static_cast<double>(options.most_elements));
    if (file.empty()) file = file_stem(draft::op_name(problem.name)) + ".yaml";
    if (!problem.source.empty()) {
      reference = fs::path(file).replace_filename(file.stem().string() + "_reference.py");
    }
    text = draft::draft_spec(
        problem, source, fs::proximate(fs::absolute(reference), fs::absolute(file).parent_path()));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", path.string(), error.what()));
  }
  const bool existed = fs::exists(file);
  write_new_file(file, text);
  try {
    if (!problem.source.empty()) write_new_file(reference, problem.source);
  } catch (const UsageError&) {
    if (!existed) fs::remove(file);  // It would name somebody else's file as its reference.
    throw;
  }
  return file;
}

std::string file_stem(std::string_view op) {
  if (op.size() > 5 && op.ends_with("FwdOp")) op.remove_suffix(5);
  std::string stem;
  unsigned char previous = 'A';
  for (const unsigned char letter : op) {
    if (std::isupper(letter) != 0 && std::islower(previous) != 0) stem += '_';
    stem += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '_';
    previous = letter;
  }
  return stem;
}

}  // namespace poolcheck::cli
