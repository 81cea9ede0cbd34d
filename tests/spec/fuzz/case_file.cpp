// Any bytes are either refused with a place, or give cases that can be written and read again.

#include "cases/case_file.hpp"

#include <cstdint>
#include <cstdlib>

#include "base/errors.hpp"

namespace cases = poolcheck::cases;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<cases::Case> read;
  try {
    read = cases::parse_case_file({reinterpret_cast<const char*>(data), size}, "fuzz.json");
  } catch (const poolcheck::UsageError& error) {
    if (!std::string_view(error.what()).starts_with("fuzz.json:")) std::abort();
  }
  for (const cases::Case& item : read) {
    if (cases::parse_case_file(cases::format_case(item), "again.json").at(0).call != item.call)
      std::abort();
  }
  return 0;
}
