// Every wrong kernel of faults.txt fails as its row says, and its right twin passes.

#include <catch2/catch_test_macros.hpp>
#include <functional>
#include <set>

#include "faults/fault_list.hpp"

namespace poolcheck::test {
namespace {

std::vector<Fault> faults_where(const std::function<bool(const Fault&)>& wanted) {
  std::vector<Fault> faults = read_faults();
  std::erase_if(faults, std::not_fn(wanted));
  REQUIRE_FALSE(faults.empty());
  return faults;
}

std::vector<Fault> faults_in(const std::set<std::string>& files) {
  return faults_where(
      [&](const Fault& fault) { return files.contains(fault.file) && fault.code != "timeout"; });
}

bool is_huge(const Fault& fault) { return fault.caught_by.starts_with("huge-"); }

TEST_CASE("wrong max pooling kernels are caught") {
  FaultList(faults_in({"max_pool"}), "cpu").catch_each();
}

TEST_CASE("wrong average pooling kernels are caught") {
  FaultList(faults_in({"avg_pool"}), "cpu").catch_each();
}

TEST_CASE("wrong adaptive pooling kernels are caught") {
  FaultList(faults_in({"adaptive"}), "cpu").catch_each();
}

TEST_CASE("wrong general pooling kernels are caught") {
  FaultList(faults_in({"pool_nd"}), "cpu").catch_each();
}

TEST_CASE("wrong bilinear kernels are caught") {
  FaultList(faults_in({"bilinear"}), "cpu").catch_each();
}

TEST_CASE("wrong binary kernels are caught") {
  FaultList(faults_in({"binary"}), "cpu").catch_each();
}

TEST_CASE("wrong kernels are caught for ops that are known by their spec alone") {
  FaultList(faults_in({"rows"}), "cpu").catch_each();
}

TEST_CASE("each guard catches its wrong kernel") {
  FaultList(faults_in({"guards"}), "cpu").catch_each();
}

TEST_CASE("a kernel that hangs is stopped") {
  FaultList(faults_where([](const Fault& fault) { return fault.code == "timeout"; }), "cpu")
      .catch_each({"--timeout", "2"});
}

TEST_CASE("the right twins pass the generated cases") {
  FaultList(faults_where([](const Fault& fault) { return fault.file != "gpu"; }), "cpu")
      .pass_twins();
}

TEST_CASE("a run saves a small case that fails again, and that a right kernel passes") {
  const std::set<std::string> chosen{"index_starts_at_zero", "empty_window_gives_zero",
                                     "uniform_bins", "floor_division_truncates"};
  FaultList fault_list(
      faults_where([&](const Fault& fault) { return chosen.contains(fault.kernel); }), "cpu");
  fault_list.replay();
}

TEST_CASE("wrong GPU kernels are caught", "[gpu]") {
  require_gpu();
  FaultList(faults_where([](const Fault& fault) { return fault.file == "gpu" && !is_huge(fault); }),
            "cuda")
      .catch_each({"--measure", "time"});
}

TEST_CASE("a thorough run catches 32-bit offsets", "[gpu]") {
  require_gpu();
  for (const Fault& fault : faults_where(is_huge)) {
    FaultList({fault}, "cuda").catch_each({"--thorough", "--measure", "none"});
  }
}

}  // namespace
}  // namespace poolcheck::test
