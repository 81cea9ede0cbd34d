// The fastest that a device does each kind of work.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace poolcheck::cost {

/// Each has a ceiling of its own. `half` is packed 16-bit arithmetic outside the tensor cores. The
/// kinds from `tf32` on are the tensor cores', the slowest first. `other` is sparse, 4-bit or 1-bit
/// tensor arithmetic, for which no ceiling is measured.
enum class ArithmeticKind : std::uint8_t {
  float64,
  float32,
  half,
  tf32,
  tensor16,
  fp8,
  int8,
  other
};

std::string_view name(ArithmeticKind kind);
std::optional<ArithmeticKind> parse_arithmetic_kind(std::string_view text);
inline bool on_tensor_cores(ArithmeticKind kind) { return kind >= ArithmeticKind::tf32; }

/// Measured on a device. A rate is 0 where the device has no such instruction, or no probe for it.
struct Ceilings {
  double bytes_per_second = 0;  ///< DRAM.
  double flops_per_second = 0;  ///< float32.
  double half_flops_per_second = 0;
  double launch_us = 0;  ///< An empty kernel.
  double l2_bytes_per_second = 0;
  double float64_flops_per_second = 0;  ///< On tensor cores, where they are faster.
  double tf32_flops_per_second = 0;
  double tensor16_flops_per_second = 0;
  double fp8_flops_per_second = 0;
  double int8_flops_per_second = 0;
  /// With `mma.sync` alone. On Hopper only `wgmma` reaches the tensor ceilings.
  double warp_tensor16_flops_per_second = 0;

  /// FLOPs a second; empty if this kind was not measured.
  [[nodiscard]] std::optional<double> rate(ArithmeticKind kind) const;
};

struct CeilingField {
  ArithmeticKind kind;
  const char* key;  ///< In JSON.
  double Ceilings::* rate;
};

inline constexpr auto kCeilingFields = std::to_array<CeilingField>({
    {ArithmeticKind::float64, "float64_flops_per_second", &Ceilings::float64_flops_per_second},
    {ArithmeticKind::float32, "flops_per_second", &Ceilings::flops_per_second},
    {ArithmeticKind::half, "half_flops_per_second", &Ceilings::half_flops_per_second},
    {ArithmeticKind::tf32, "tf32_flops_per_second", &Ceilings::tf32_flops_per_second},
    {ArithmeticKind::tensor16, "tensor16_flops_per_second", &Ceilings::tensor16_flops_per_second},
    {ArithmeticKind::fp8, "fp8_flops_per_second", &Ceilings::fp8_flops_per_second},
    {ArithmeticKind::int8, "int8_flops_per_second", &Ceilings::int8_flops_per_second},
});

/// The folder under `cache_dir()` that keeps each device's ceilings.
inline constexpr std::string_view kCeilingsFolder = "ceilings";

}  // namespace poolcheck::cost
