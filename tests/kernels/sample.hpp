#pragma once

#include <deque>
#include <string>
#include <vector>

#include "kernels/common/problem.hpp"

namespace poolcheck::kernels {

/// A call of a built-in op, from one line of text:
///
///     MaxPool2dFwdOp float16 32x64x112x112 nhwc kernel_size=3,3 stride=2 @rows=2
///
/// Each shape is an input's, and may end in `:` and its strides. `nhwc` puts the channels last in
/// the outputs and in inputs of the first one's shape. A word with `@` forces a planner's choice.
class Sample {
 public:
  /// Throws std::invalid_argument.
  explicit Sample(std::string text);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Its tensors have no data.
  [[nodiscard]] const pc_call& call() const { return call_; }
  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] std::optional<Launch> tuned(int architecture = oldest_cluster_architecture) const;
  /// Whether outputs are chosen or whole, so that two right kernels give the same.
  [[nodiscard]] bool exact() const;

 private:
  using Sizes = std::vector<std::int64_t>;

  void read_param(const std::string& word);
  DLTensor tensor(DLDataType dtype, Sizes shape, Sizes strides);
  [[nodiscard]] Sizes output_shape() const;
  [[nodiscard]] std::int64_t param(const char* name, int axis, std::int64_t fallback) const;

  std::string text_;
  std::string op_;
  Target target_;
  std::deque<std::string> texts_;
  std::deque<Sizes> sizes_;
  std::deque<std::vector<pc_value>> lists_;
  std::vector<pc_param> params_;
  std::vector<DLTensor> inputs_;
  std::vector<DLTensor> outputs_;
  pc_call call_{};
  std::unique_ptr<Problem> problem_;
};

/// From a tensor's first element to the end of its last.
std::size_t span_bytes(const DLTensor& tensor);

std::vector<std::string> split(const std::string& text, char separator);

}  // namespace poolcheck::kernels
