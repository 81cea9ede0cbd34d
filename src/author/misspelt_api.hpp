#pragma once

#include <string>

namespace poolcheck::author {

/// "did you mean 'softmax'?" for a `ref_api` that is near the name of an op of LibTorch's, else
/// `otherwise`.
std::string suggest_api(const std::string& ref_api, std::string otherwise);

}  // namespace poolcheck::author
