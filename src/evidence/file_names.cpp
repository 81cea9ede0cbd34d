#include "evidence/file_names.hpp"

#include <algorithm>

#include "base/files.hpp"

namespace poolcheck::evidence {

namespace fs = std::filesystem;

fs::path spec_folder(const spec::OpSpec& op) { return fs::weakly_canonical(op.check.folder); }

bool lies_in(const fs::path& folder, const fs::path& file) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

std::string name_from(const fs::path& folder, const fs::path& file) {
  fs::path reached;
  for (const fs::path& part : fs::absolute(file)) {
    if (part.empty() || part == ".") continue;
    reached /= part;
    std::error_code error;
    const fs::path real = fs::weakly_canonical(reached, error);
    if (!error && (part == ".." || lies_in(real, folder))) reached = real;
  }
  return reached.lexically_relative(folder);
}

std::string fingerprint_file(const fs::path& file) {
  const std::string content = read_file(file);
  if (content.find('\0') != std::string::npos) return fingerprint(content);
  // Git may check a text file out with either line ending.
  std::string text;
  text.reserve(content.size());
  for (std::size_t from = 0; from < content.size();) {
    const std::size_t end = std::min(content.find("\r\n", from), content.size());
    text.append(content, from, end - from);
    from = end + 1;
  }
  return fingerprint(text);
}

std::string fingerprint_if_present(const fs::path& file) {
  std::error_code absent;
  return fs::is_regular_file(file, absent) ? fingerprint_file(file) : "";
}

bool is_library(const fs::path& file) {
  return file.extension() == ".so" || file.filename().string().find(".so.") != std::string::npos;
}

}  // namespace poolcheck::evidence
