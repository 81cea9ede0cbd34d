#pragma once

#include <nlohmann/json.hpp>

#include "base/call.hpp"
#include "base/json_fwd.hpp"
#include "base/outcome.hpp"

namespace poolcheck {

/// JSON has no such numbers, so "nan", "inf", "-inf" and "-0.0" are strings both ways.
void to_json(Json& json, const Literal& literal);
void from_json(const Json& json, Literal& literal);
void to_json(Json& json, Dtype dtype);
void from_json(const Json& json, Dtype& dtype);
void to_json(Json& json, Code code);
void from_json(const Json& json, Code& code);
void to_json(Json& json, const TensorDesc& tensor);
void from_json(const Json& json, TensorDesc& tensor);
void to_json(Json& json, const Call& call);
void from_json(const Json& json, Call& call);
void to_json(Json& json, const Prediction& prediction);
void from_json(const Json& json, Prediction& prediction);

/// Serialises, with U+FFFD for any bytes of users' text that are not UTF-8. -1 gives one line.
std::string dump(const Json& json, int indent = -1);

}  // namespace poolcheck
