// Keeps the reference's float32 arithmetic in float32, whatever the environment or a kernel has
// set.
#pragma once

#include <string>
#include <vector>

namespace poolcheck::check {

/// The variables that make cuBLAS, cuDNN or oneDNN round float32 operands, past any setting.
const std::vector<std::string>& arithmetic_variables();

/// Removes those from this process's environment, and gives them as NAME=value. Call it before any
/// thread starts.
std::vector<std::string> take_arithmetic_variables();

/// While it lives, LibTorch's products and convolutions use no TF32 and no bfloat16 for float32.
/// A kernel gets its own settings back afterwards.
class ExactArithmetic {
 public:
  ExactArithmetic();
  ExactArithmetic(const ExactArithmetic&) = delete;
  ExactArithmetic& operator=(const ExactArithmetic&) = delete;
  ~ExactArithmetic();

 private:
  std::vector<int> saved_;
};

}  // namespace poolcheck::check
