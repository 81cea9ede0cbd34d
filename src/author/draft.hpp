#pragma once

#include <string>

namespace poolcheck::author {

/// The YAML text of a first spec for an op such as `torch.softmax`, from its schema and from trial
/// calls. Throws UsageError if LibTorch has no such op.
std::string draft_spec(const std::string& ref_api);

}  // namespace poolcheck::author
