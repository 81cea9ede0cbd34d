#include "harness/difference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "harness/layout.hpp"

namespace poolcheck::harness {

std::string Elements::describe(const TensorDesc& tensor) const {
  return fmt::format("{} of {} elements of `{}`, the first at {}", count,
                     element_count(tensor.shape), tensor.name, index_at(tensor, first));
}

Difference compare(Memory& memory, const TensorDesc& tensor, const std::array<Written, 2>& calls) {
  constexpr std::int64_t kChunk = 1 << 20;
  const std::int64_t count = span_of(tensor);
  const auto used = is_gapless(tensor) ? std::vector<unsigned char>() : used_positions(tensor, 1);
  const int bytes = info(tensor.dtype).bytes;
  const std::vector<unsigned char> first_poison(bytes, calls[0].poison);
  const std::vector<unsigned char> second_poison(bytes, calls[1].poison);
  std::vector<unsigned char> first(std::min(count, kChunk) * bytes);
  std::vector<unsigned char> second(first.size());
  Difference difference;
  for (std::int64_t start = 0; start < count; start += kChunk) {
    const std::int64_t length = std::min(kChunk, count - start);
    memory.copy(first.data(), calls[0].data + start * bytes, length * bytes);
    memory.copy(second.data(), calls[1].data + start * bytes, length * bytes);
    if (first == second) continue;
    for (std::int64_t i = 0; i < length; ++i) {
      if (!used.empty() && used[start + i] == 0) continue;
      if (std::memcmp(&first[i * bytes], &second[i * bytes], bytes) == 0) continue;
      const bool in_first = std::memcmp(&first[i * bytes], first_poison.data(), bytes) == 0;
      const bool in_second = std::memcmp(&second[i * bytes], second_poison.data(), bytes) == 0;
      difference.changed.add(start + i);
      if (in_first || in_second) difference.poisoned_once.add(start + i);
      if (in_first && in_second) difference.poisoned_twice.add(start + i);
    }
  }
  return difference;
}

}  // namespace poolcheck::harness
