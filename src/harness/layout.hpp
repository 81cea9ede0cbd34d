#pragma once

#include <cstdint>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::harness {

/// The elements from a tensor's first to its last, gaps included; 0 if it is empty or absent.
/// Throws std::overflow_error past 64 bits, and UsageError for a negative stride.
std::int64_t span_of(const TensorDesc& tensor);
std::int64_t span_bytes(const TensorDesc& tensor);

/// Whether each position of the span holds an element. Broadcast axes leave no gap.
bool is_gapless(const TensorDesc& tensor);

/// For each position of the span, `repeat` times: 1 where an element lies, else 0.
std::vector<unsigned char> used_positions(const TensorDesc& tensor, int repeat);

/// The index of the element at this position of the span. The elements must not overlap.
Shape index_at(const TensorDesc& tensor, std::int64_t position);

}  // namespace poolcheck::harness
