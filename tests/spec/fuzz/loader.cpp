// Any bytes give findings, each with a place and a known code. Nothing is thrown.
// The files in tests/spec/data seed it with both dialects and an overlay.

#include <cstdint>
#include <cstdlib>

#include "spec/codes.hpp"
#include "spec/load.hpp"
#include "spec/validate.hpp"

namespace spec = poolcheck::spec;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const spec::SpecSet specs =
      spec::load_text("fuzz.yaml", {reinterpret_cast<const char*>(data), size},
                      {.bind_shape_symbols = size % 2 == 1});
  for (const poolcheck::Diagnostic& finding : spec::validate(specs)) {
    if (finding.location.line < 1 || !spec::find_code(finding.code)) std::abort();
  }
  return 0;
}
