#include "cost/expected.hpp"

#include <algorithm>
#include <vector>

namespace poolcheck::cost {
namespace {

constexpr std::int64_t kSectorBytes = 32;
// L2 fetches two sectors from DRAM at a time.
constexpr std::int64_t kFetchBytes = 2 * kSectorBytes;

bool has_ragged_rows(const TensorDesc& tensor) {
  const Shape strides = strides_of(tensor);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const bool parts_rows = tensor.shape[axis] > 1 && strides[axis] > 1;
    if (parts_rows && strides[axis] * info(tensor.dtype).bytes % kSectorBytes != 0) return true;
  }
  return false;
}

std::int64_t predicted_reads(const Expected& expected) {
  return std::max<std::int64_t>(expected.predicted.bytes - expected.output_bytes, 0);
}

/// Each index picks a run of bytes from another input, and a short run still costs a whole fetch.
void allow_for_gathers(Expected& expected, std::span<const Input> inputs) {
  std::int64_t gathered = predicted_reads(expected);
  for (const Input& input : inputs) {
    if (input.distinct_indices) gathered -= byte_count(input.tensor);
  }
  for (const Input& input : inputs) {
    if (!input.distinct_indices || byte_count(input.tensor) == 0 || gathered <= 0) continue;
    const std::int64_t picks = element_count(input.tensor.shape);
    const std::int64_t run = gathered / picks;
    if (run == 0 || run % kFetchBytes != 0) expected.gather_bytes += picks * kFetchBytes;
    expected.repeated_bytes += run * (picks - *input.distinct_indices);
  }
}

}  // namespace

std::int64_t touched_bytes(const TensorDesc& tensor) {
  if (byte_count(tensor) == 0) return 0;
  const std::int64_t element = info(tensor.dtype).bytes;
  const Shape strides = strides_of(tensor);
  std::vector<std::pair<std::int64_t, std::int64_t>> steps_and_sizes;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (tensor.shape[axis] == 1) continue;
    steps_and_sizes.emplace_back(strides[axis] * element, tensor.shape[axis]);
  }
  std::ranges::sort(steps_and_sizes);

  // The elements lie in `runs` stretches of `run` bytes, with no gap inside that spans a fetch.
  std::int64_t run = element;
  std::int64_t runs = 1;
  bool aligned = tensor.storage_offset * element % kFetchBytes == 0;
  for (const auto& [step, size] : steps_and_sizes) {
    if (runs == 1 && step < run + kFetchBytes) {
      run += (size - 1) * step;
    } else {
      runs *= size;
      aligned = aligned && step % kFetchBytes == 0;
    }
  }
  if (runs == 1) return run;
  // Runs that start anywhere in a fetch waste its size less one element, on average.
  return runs * (aligned ? (run + kFetchBytes - 1) / kFetchBytes * kFetchBytes
                         : run + kFetchBytes - element);
}

Expected expected_cost(const std::optional<Prediction>& formula, std::span<const Input> inputs,
                       std::span<const TensorDesc> outputs) {
  Expected expected;
  const auto note_dtype = [&](const TensorDesc& tensor) {
    expected.has_float64 |= tensor.dtype == Dtype::float64 || tensor.dtype == Dtype::complex128;
  };
  for (const TensorDesc& output : outputs) {
    if (!output.present) continue;
    note_dtype(output);
    expected.has_ragged_rows |= has_ragged_rows(output);
    expected.output_bytes += byte_count(output);
    expected.output_elements += element_count(output.shape);
  }
  std::int64_t each_once = expected.output_bytes;
  for (const Input& input : inputs) {
    if (!input.tensor.present) continue;
    note_dtype(input.tensor);
    const std::int64_t bytes = byte_count(input.tensor);
    const std::int64_t touched = touched_bytes(input.tensor);
    each_once += input.written ? 2 * bytes : bytes;
    expected.input_bytes += touched;
    (touched > bytes ? expected.layout_bytes : expected.repeated_bytes) +=
        std::abs(touched - bytes);
    if (!input.written) continue;
    expected.has_ragged_rows |= has_ragged_rows(input.tensor);
    expected.updated_bytes += bytes;
    expected.output_elements += element_count(input.tensor.shape);
  }
  expected.predicted = formula.value_or(Prediction{0, each_once});
  allow_for_gathers(expected, inputs);
  return expected;
}

StreamBytes floor_bytes(const Expected& expected) {
  // What is updated in place is read too, so it is at most half of the rest.
  const std::int64_t updated = std::min(expected.updated_bytes, predicted_reads(expected) / 2);
  const std::int64_t reads = predicted_reads(expected) - updated;
  // A formula may already count the gaps of a layout, or leave part of a strided input unread.
  const std::int64_t most = std::max(reads, expected.input_bytes);
  return {std::min(reads + expected.layout_bytes, most), expected.output_bytes + updated};
}

}  // namespace poolcheck::cost
