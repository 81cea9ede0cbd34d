#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/call.hpp"
#include "harness/image.hpp"

namespace poolcheck::harness {

/// The two bytes that outputs and scratch start from. No element can be left equal to both. The
/// first is NaN in every float type; the second is small, so that adding to it shows.
inline constexpr std::array<unsigned char, 2> kPoisons = {0xff, 0x3a};

/// All that varies between the calls of one case. A right kernel's result depends on `decoy` alone.
struct Setting {
  bool decoy = false;  ///< Other input values.
  bool moved = false;  ///< Other addresses.
  int bands = 0;       ///< Which of two fillers lies around the inputs.
  int outputs = 0;     ///< Which poison the outputs start from.
  int scratch = 0;     ///< Which poison scratch memory starts from.
};

/// The decoy comes first, at the judged call's addresses. A result that was kept by shape or by
/// pointer is then the wrong one.
inline constexpr Setting kDecoy{.decoy = true, .bands = 1, .outputs = 1, .scratch = 1};
inline constexpr Setting kJudged{};
inline constexpr Setting kRepeated{.bands = 1, .outputs = 1, .scratch = 1};
inline constexpr Setting kMoved{.moved = true, .bands = 1, .outputs = 1, .scratch = 1};
inline constexpr Setting kMovedDecoy{
    .decoy = true, .moved = true, .bands = 1, .outputs = 1, .scratch = 1};

/// A tensor in a block of its own, between guard bands.
struct Guarded {
  enum class Role : std::uint8_t { input, mutated_input, output, scratch };

  TensorDesc tensor;
  Role role = Role::input;
  std::byte* block = nullptr;
  const void* source = nullptr;         ///< An input's span.
  const void* decoy = nullptr;          ///< Its span in a decoy call, if that was given.
  bool varies = false;                  ///< Whether a decoy call otherwise changes its values.
  std::optional<std::byte*> result;     ///< Where to put it, if its values are judged.
  const unsigned char* used = nullptr;  ///< See Image.

  /// The bytes of a unit of the image: an element, or half of a complex128.
  [[nodiscard]] int width() const;
  /// A multiple of 256.
  [[nodiscard]] std::size_t block_bytes() const;
  [[nodiscard]] Image image(const Setting& setting) const;
  [[nodiscard]] std::byte* data(const Setting& setting) const;
  /// Throws Fault if the kernel changed what it must not.
  void audit(const Setting& setting, const Tally& tally) const;
};

}  // namespace poolcheck::harness
