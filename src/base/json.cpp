#include "base/json.hpp"

#include <cmath>
#include <limits>

namespace poolcheck {

void to_json(Json& json, const Literal& literal) {
  const auto* real = literal.get<double>();
  if (real != nullptr && std::isnan(*real)) {
    json = "nan";
  } else if (real != nullptr && (std::isinf(*real) || (*real == 0 && std::signbit(*real)))) {
    json = to_string(literal);
  } else {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, std::monostate>) {
            json = nullptr;
          } else {
            json = value;
          }
        },
        literal.value);
  }
}

void from_json(const Json& json, Literal& literal) {
  if (json.is_null()) {
    literal = {};
  } else if (json.is_boolean()) {
    literal.value = json.get<bool>();
  } else if (json.is_number_unsigned() &&
             json.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max()) {
    throw std::out_of_range(json.dump() + " does not fit a 64-bit integer");
  } else if (json.is_number_integer()) {
    literal.value = json.get<std::int64_t>();
  } else if (json.is_number()) {
    literal.value = json.get<double>();
  } else if (json.is_array()) {
    literal.value = json.get<Literal::List>();
  } else if (const auto text = json.get<std::string>();
             text == "nan" || text == "inf" || text == "-inf" || text == "-0.0") {
    literal.value = std::stod(text);
  } else {
    literal.value = text;
  }
}

void to_json(Json& json, Dtype dtype) { json = info(dtype).name; }

void from_json(const Json& json, Dtype& dtype) {
  const auto parsed = parse_dtype(json.get<std::string>());
  if (!parsed) throw std::invalid_argument("unknown dtype " + dump(json));
  dtype = *parsed;
}

void to_json(Json& json, Code code) { json = code == Code::none ? Json() : Json(to_string(code)); }

void from_json(const Json& json, Code& code) {
  const std::optional<Code> parsed = parse_code(json.get<std::string>());
  if (!parsed) throw std::invalid_argument("unknown code " + dump(json));
  code = *parsed;
}

void to_json(Json& json, const TensorDesc& tensor) {
  json = {{"name", tensor.name}, {"dtype", tensor.dtype}, {"shape", tensor.shape}};
  if (!tensor.strides.empty()) json["strides"] = tensor.strides;
  if (tensor.storage_offset != 0) json["storage_offset"] = tensor.storage_offset;
  if (!tensor.present) json["present"] = false;
}

void from_json(const Json& json, TensorDesc& tensor) {
  json.at("name").get_to(tensor.name);
  json.at("dtype").get_to(tensor.dtype);
  json.at("shape").get_to(tensor.shape);
  tensor.strides = json.value("strides", Shape{});
  tensor.storage_offset = json.value("storage_offset", std::int64_t{0});
  tensor.present = json.value("present", true);
}

void to_json(Json& json, const Call& call) {
  json = {{"op", call.op}, {"inputs", call.inputs}, {"params", Json::object()}};
  for (const Param& param : call.params) json["params"][param.name] = param.value;
  for (const Param& symbol : call.symbols) json["symbols"][symbol.name] = symbol.value;
}

void from_json(const Json& json, Call& call) {
  json.at("op").get_to(call.op);
  json.at("inputs").get_to(call.inputs);
  call.params.clear();
  for (const auto& [name, value] : json.at("params").items()) {
    call.params.push_back({name, value.get<Literal>()});
  }
  call.symbols.clear();
  const Json symbols = json.value("symbols", Json::object());
  for (const auto& [name, value] : symbols.items()) {
    call.symbols.push_back({name, value.get<Literal>()});
  }
}

void to_json(Json& json, const Prediction& prediction) {
  json = {{"flops", prediction.flops}, {"bytes", prediction.bytes}};
}

void from_json(const Json& json, Prediction& prediction) {
  json.at("flops").get_to(prediction.flops);
  json.at("bytes").get_to(prediction.bytes);
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace poolcheck
