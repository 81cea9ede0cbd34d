#include "evidence/repository.hpp"

#include <ranges>
#include <sstream>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "base/program.hpp"
#include "evidence/file_names.hpp"

namespace poolcheck::evidence {

namespace fs = std::filesystem;

Repository::Repository(fs::path spec_folder, const Stamp& stamp, const fs::path& evidence_folder)
    : spec_folder_(std::move(spec_folder)), root_(spec_folder_) {
  for (fs::path folder = spec_folder_; folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code absent;
    if (!fs::exists(folder / ".git", absent)) continue;
    root_ = folder;
    has_git_ = true;
  }
  if (has_git_) return;
  const auto widen_to = [&](const fs::path& name) {
    while (!holds((spec_folder_ / name).lexically_normal())) root_ = root_.parent_path();
  };
  widen_to(name_from(spec_folder_, evidence_folder));
  for (const std::string& name : std::views::keys(stamp.sources)) widen_to(name);
}

bool Repository::holds(const fs::path& file) const { return lies_in(root_, file); }

std::set<std::string> Repository::ignored_among(const std::set<std::string>& names) const {
  std::vector<std::string> inside;
  for (const std::string& name : names) {
    const fs::path file = (spec_folder_ / name).lexically_normal();
    if (holds(file)) inside.push_back(file.lexically_relative(root_));
  }
  if (!has_git_ || inside.empty()) return {};
  inside.insert(inside.begin(), {"git", "-C", root_, "--literal-pathspecs", "ls-files", "-z",
                                 "--others", "--ignored", "--exclude-standard", "--"});
  std::set<std::string> ignored;
  try {
    std::istringstream listed(run_program(inside).out);
    for (std::string file; std::getline(listed, file, '\0');) {
      ignored.insert(name_from(spec_folder_, root_ / file));
    }
  } catch (const Unavailable&) {
    // A container may lack git. The gate then asks for every file, which is the safe side.
    return {};
  }
  return ignored;
}

}  // namespace poolcheck::evidence
