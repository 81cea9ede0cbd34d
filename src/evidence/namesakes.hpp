#pragma once

#include <set>
#include <string>

#include "evidence/loaded.hpp"

namespace poolcheck::evidence {

/// A namesake is a file that was not loaded, but lies where an import or an include looks and has a
/// name that one asks for. A new one may shadow a loaded file or a package, or satisfy an import
/// that failed, and so change what runs though no loaded file has changed.
std::set<std::string> find_namesakes(const spec::OpSpec& op, const Stamp& stamp,
                                     const Loaded& loaded);

}  // namespace poolcheck::evidence
