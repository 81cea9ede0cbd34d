#include "harness/guarded.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/fault.hpp"
#include "harness/layout.hpp"

namespace poolcheck::harness {
namespace {

constexpr std::int64_t kAlignment = 256;
/// A move keeps the alignment, so that a kernel has no reason to take another path.
constexpr std::int64_t kMoveBytes = 5 * kAlignment;

std::int64_t aligned(std::int64_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

/// Wide enough for a thread block's overrun and, up to a limit, for a whole plane's.
std::int64_t band_bytes(const TensorDesc& tensor) {
  return aligned(std::clamp<std::int64_t>(span_bytes(tensor), 32 << 10, 4 << 20));
}

Bits top_bit(int width) { return Bits{1} << (8 * width - 1); }

Bits largest_finite(Dtype dtype) {
  switch (dtype) {
    case Dtype::float16:
      return 0x7bff;
    case Dtype::bfloat16:
      return 0x7f7f;
    case Dtype::float32:
      return 0x7f7fffff;
    case Dtype::complex64:
      return 0x7f7fffff7f7fffff;
    case Dtype::float64:
    case Dtype::complex128:
      return 0x7fefffffffffffff;
    default:
      return 0x77;  // Finite in every 8-bit format.
  }
}

/// Two values that no op treats alike: NaN and the largest number, which wins even a maximum that
/// drops NaN; or an integer type's two ends.
Bits band_filler(Dtype dtype, int width, int which) {
  if (dtype == Dtype::boolean) return which == 0 ? 1 : 0;
  if (dtype == Dtype::uint8) return which == 0 ? 0xff : 0;
  if (which == 0) return top_bit(width) - 1;
  return info(dtype).kind == DtypeKind::integer ? top_bit(width) : largest_finite(dtype);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

int Guarded::width() const { return std::min(info(tensor.dtype).bytes, 8); }

std::size_t Guarded::block_bytes() const {
  const std::int64_t offset = element_count({tensor.storage_offset, info(tensor.dtype).bytes});
  return 2 * band_bytes(tensor) + kMoveBytes + aligned(offset + span_bytes(tensor));
}

std::byte* Guarded::data(const Setting& setting) const {
  return block + band_bytes(tensor) + (setting.moved ? kMoveBytes : 0) +
         tensor.storage_offset * info(tensor.dtype).bytes;
}

Image Guarded::image(const Setting& setting) const {
  Image image{.block = block,
              .width = width(),
              .count = static_cast<Index>(block_bytes()) / width(),
              .begin = (data(setting) - block) / width(),
              .span = span_bytes(tensor) / width(),
              .used = used,
              .source = setting.decoy && decoy != nullptr ? decoy : source,
              .writable = role != Role::input};
  if (role == Role::output || role == Role::scratch) {
    const int poison = role == Role::output ? setting.outputs : setting.scratch;
    image.filler = kPoisons.at(poison) * 0x0101010101010101ULL;
    return image;
  }
  image.filler = band_filler(tensor.dtype, width(), setting.bands);
  if (setting.decoy && varies) {
    // The same kind of values as the real ones, so that they cost the same.
    image.rotation = used == nullptr && image.span > 1 ? 1 : 0;
    image.flip = info(tensor.dtype).kind == DtypeKind::floating ? top_bit(width()) : 0;
  }
  return image;
}

void Guarded::audit(const Setting& setting, const Tally& tally) const {
  if (tally.remaining == 0) return;
  const Image shown = image(setting);
  const Index units = info(tensor.dtype).bytes / width();
  const Index first = (shown.count - static_cast<Index>(tally.remaining) - shown.begin) / units;
  if (tally.outside == 0) {
    throw Fault(
        Code::input_modified,
        fmt::format("the kernel changed {} of input `{}`, the first at offset {}",
                    counted((tally.inside + units - 1) / units, "element"), tensor.name, first));
  }
  const char* noun = role == Role::scratch ? "byte" : "element";
  const Index span = shown.span / units;
  const std::string where = first < 0       ? counted(-first, noun) + " before its start"
                            : first == span ? "just past its end"
                            : first > span ? counted(first - span, noun) + " past its end"
                                           : fmt::format("at offset {}, within its strides", first);
  const std::string what = role == Role::scratch  ? "a scratch block"
                           : role == Role::output ? fmt::format("output `{}`", tensor.name)
                                                  : fmt::format("input `{}`", tensor.name);
  throw Fault(Code::out_of_bounds_write,
              fmt::format("the kernel wrote {} outside {}, the first {}",
                          counted((tally.outside + units - 1) / units, noun), what, where));
}

}  // namespace poolcheck::harness
