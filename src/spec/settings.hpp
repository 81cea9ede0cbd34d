#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/precision.hpp"

/// An entry's `check:` key.
namespace poolcheck::spec {

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

enum class ValueKind : std::uint8_t {
  range,        ///< From `low` to `high`, both included.
  positive,     ///< Above 0.
  mask,         ///< 0 or 1.
  permutation,  ///< Of 0 to n - 1, along the last axis.
  finite,       ///< No NaN and no infinity.
  index,        ///< From 0 to `size` - 1.
  offsets,      ///< From 0 to `size`, never falling.
  given,        ///< Exactly `values`.
};

/// An item of `check.values`. Binding::domains has its bounds for a call.
struct ValueSpec {
  ValueKind kind = ValueKind::finite;
  Location location;
};

/// What an input may hold in one call.
struct ValueDomain {
  ValueKind kind = ValueKind::finite;
  double low = 0;
  double high = 0;
  std::int64_t size = 0;
  bool distinct = false;                 ///< Along the last axis.
  bool sorted = false;                   ///< Along the last axis.
  std::optional<std::int64_t> sentinel;  ///< A further value that an index may have.
  bool allow_empty = true;               ///< Two neighbouring offsets may be equal.
  std::vector<std::int64_t> values;      ///< In row-major order.

  bool operator==(const ValueDomain&) const = default;
};

/// Cases that the kernel does not promise: those that meet every condition that is not empty.
struct Waiver {
  std::vector<std::string> cases;  ///< Globs on case ids.
  std::vector<std::string> fills;  ///< Names of fills, or `non-finite`.
  std::string when;                ///< Binding::waived says whether it holds.
  std::string reason;
  Location location;
};

/// An op that draws random numbers. Each string names a tensor or a param, or is empty.
struct RandomSpec {
  std::string kind;
  std::string input;
  std::string output;
  std::string p;
  std::string seed;
  std::string mask;
};

/// How a .cu or .cpp kernel is compiled.
struct BuildSettings {
  std::vector<std::filesystem::path> include;  ///< Absolute.
  std::vector<std::string> flags;
  std::vector<std::string> libraries;

  bool operator==(const BuildSettings&) const = default;
};

struct CheckSettings {
  std::string kernel;     ///< A name such as `torch`, or FILE[:symbol] with FILE made absolute.
  std::string reference;  ///< FILE.py:fn with FILE made absolute, for an op that ATen lacks.
  std::vector<std::filesystem::path> sources;  ///< Further files or folders of the kernel.
  std::optional<Tolerance> tolerance;
  std::optional<std::pair<double, double>> flop_band;  ///< Measured over predicted FLOPs.
  std::string bytes_reason;    ///< Why measured bytes may differ from the formula.
  std::string flops_reason;    ///< Why measured FLOPs may leave the band.
  bool channels_last = false;  ///< `layouts` promises it, or any strides.
  bool any_strides = false;    ///< `layouts` promises it.
  bool any_offset = false;     ///< `alignment: element`.
  /// Differences from LibTorch that are deliberate: a condition on the call, and the reason.
  struct Deliberate {
    std::string when;
    std::string reason;
  };
  std::vector<Deliberate> deliberate;
  std::optional<Precision> precision;
  std::string family;  ///< Of an op with a Python reference, such as `attention`.
  /// By output, written input or `grad_<input>`: `exact`, `measured` or `ignore`.
  std::map<std::string, std::string> rules;
  /// Shape symbols along which outputs do not affect each other.
  std::vector<std::string> independent;
  bool deterministic = true;
  std::string inputs;                       ///< FILE.py:fn with FILE made absolute.
  std::map<std::string, ValueSpec> values;  ///< By input.
  std::vector<Waiver> waive;
  std::string gradient_of;        ///< The forward op's name.
  std::string forward_reference;  ///< That op's `reference`.
  std::optional<RandomSpec> random;
  BuildSettings build;
  std::string autotune = "always";  ///< Or `declared`, or `each`.
  std::string arithmetic;           ///< The ceiling to use without counts, such as `tensor16`.
  std::filesystem::path folder;  ///< Of the file that wrote `check:`, or else the entry. Absolute.
  std::map<std::string, Location> locations;  ///< Of each key's value.
};

}  // namespace poolcheck::spec
