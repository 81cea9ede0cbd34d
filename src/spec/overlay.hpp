#pragma once

#include "spec/read/reader.hpp"

namespace poolcheck::spec {

/// The entry as if the overlay's additions were written in it. `overlay` is one item under a
/// file's `extend` key. Reports what it cannot apply.
yaml::Node with_overlay(Reader& reader, yaml::Node entry, const yaml::Entry& overlay);

}  // namespace poolcheck::spec
