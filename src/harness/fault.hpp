#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/outcome.hpp"

namespace poolcheck::harness {

/// Why a case cannot pass: a code such as `unwritten-output`, and the reason in words.
class Fault : public std::runtime_error {
 public:
  Fault(Code code, const std::string& reason) : std::runtime_error(reason), code_(code) {}

  [[nodiscard]] Code code() const { return code_; }

 private:
  Code code_;
};

}  // namespace poolcheck::harness
