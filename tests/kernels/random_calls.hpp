#pragma once

#include <string>
#include <vector>

namespace poolcheck::kernels {

enum class Family : unsigned char { window, separable, adaptive, cluster, bilinear, binary, rows };

/// Small, legal calls as the text of a Sample. Many force choices that the planner would keep for
/// large tensors.
std::vector<std::string> random_calls(Family family, unsigned seed, int count);

}  // namespace poolcheck::kernels
