#include "gpu/compile_queue.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/files.hpp"

namespace poolcheck::gpu {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr int kArchitecture = 80;

TEST_CASE("queued sources reach the cache with no call of compile, past one that is broken") {
  const Source broken{"int queued_and_broken = ;", {}};
  compile_ahead(broken, kArchitecture);
  std::vector<std::filesystem::path> cubins;
  for (int i = 0; i < 6; ++i) {
    const Source source{fmt::format("#include \"make.h\"\nMAKE(queued_{})\n", i),
                        {{"make.h", "#define MAKE(name) extern \"C\" __global__ void name() {}"}}};
    std::filesystem::remove(cubins.emplace_back(cubin_path(source, kArchitecture)));
    compile_ahead(source, kArchitecture);
    compile_ahead(source, kArchitecture);
  }
  for (int i = 5; i >= 0; --i) {
    wait_for_compiler(cubins[i]);
    CHECK_THAT(read_file(cubins[i]), ContainsSubstring(fmt::format("queued_{}", i)));
  }
  CHECK_THROWS_WITH(compile(broken, kArchitecture), ContainsSubstring("kernel.cu(1): error"));
}

}  // namespace
}  // namespace poolcheck::gpu
