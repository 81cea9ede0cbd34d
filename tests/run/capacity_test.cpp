#include "run/capacity.hpp"

#include <catch2/catch_test_macros.hpp>

#include "base/cores.hpp"
#include "support/support.hpp"

namespace poolcheck::run {
namespace {

constexpr double kGiB = 1 << 30;

Machine machine_with(const std::string& kind, double host_gib, double gpu_gib) {
  return {.device = {.kind = kind},
          .free_host_bytes = host_gib * kGiB,
          .free_gpu_bytes = gpu_gib * kGiB};
}

TEST_CASE("a container's quota limits the cores") {
  const test::TempDir folder;
  const std::size_t all = usable_cores(folder.path() / "none");
  CHECK(all >= 1);
  CHECK(usable_cores(folder.write("cpu.max", "max 100000\n")) == all);
  CHECK(usable_cores(folder.write("cpu.max", "50000 100000\n")) == 1);
}

TEST_CASE("workers are limited by cores and by memory") {
  CHECK(room_for_workers(machine_with("cpu", 128, 0), 1, 16) == 16);
  CHECK(room_for_workers(machine_with("cpu", 7, 0), 1, 16) == 3);
  CHECK(room_for_workers(machine_with("cpu", 1, 0), 1, 16) == 1);
  CHECK(room_for_workers(machine_with("cuda", 128, 78), 1, 64) == 8);
  CHECK(room_for_workers(machine_with("cuda", 128, 9), 1, 64) == 2);
  CHECK(room_for_workers(machine_with("cuda", 128, 78), 2, 2) == 2);
}

TEST_CASE("a case that takes much of the memory runs alone") {
  CHECK_FALSE(needs_the_machine(1e6, machine_with("cuda", 128, 78), 8));
  CHECK(needs_the_machine(1e9, machine_with("cuda", 128, 78), 8));
  CHECK(needs_the_machine(5e7, machine_with("cpu", 8, 0), 4));
}

TEST_CASE("another worker starts only if work will be left for it") {
  const Seconds start{3};
  const auto after = [](double seconds, std::size_t begun, std::size_t waiting) {
    return Pace{Seconds(seconds), Seconds(seconds), begun, waiting};
  };
  CHECK_FALSE(worth_another_worker(after(0.5, 1, 75), 1, start));
  CHECK_FALSE(worth_another_worker(after(2, 50, 25), 1, start));
  CHECK(worth_another_worker(after(2, 50, 2500), 7, start));
  // A kernel that is still compiling for its first case.
  CHECK(worth_another_worker(after(2, 1, 40), 7, start));
  CHECK_FALSE(worth_another_worker(after(60, 1, 0), 1, start));
}

}  // namespace
}  // namespace poolcheck::run
