// Messages as they travel: one JSON object a line. A request names itself under the key "do".
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/device_choice.hpp"
#include "base/json.hpp"
#include "base/kernel_name.hpp"
#include "cost/json.hpp"
#include "protocol/message.hpp"

namespace poolcheck::protocol {

template <class T>
concept Message = requires { T::kFields; };

/// How a member is written and read. Other types use their own to_json and from_json.
template <class T>
struct Wire {
  static Json write(const T& value) { return value; }
  static T read(const Json& json) { return json.get<T>(); }
};

template <class T>
Json encode(const T& value) {
  return Wire<T>::write(value);
}

template <class T>
T decode(const Json& json) {
  return Wire<T>::read(json);
}

template <Message T>
struct Wire<T> {
  static Json write(const T& message) {
    Json json = Json::object();
    for_each_field(message,
                   [&](const std::string& key, const auto& field) { json[key] = encode(field); });
    return json;
  }

  static T read(const Json& json) {
    T message;
    for_each_field(message, [&]<class Field>(const std::string& key, Field& field) {
      field = decode<Field>(json.at(key));
    });
    return message;
  }

 private:
  static void for_each_field(auto& message, const auto& visit) {
    std::string_view keys = T::kFields;
    [[maybe_unused]] const auto next_key = [&keys] {
      std::string key(keys.substr(0, keys.find(',')));
      keys.remove_prefix(std::min(keys.size(), key.size() + 2));
      return key;
    };
    std::apply([&](auto&... field) { (visit(next_key(), field), ...); }, message.fields());
  }
};

template <class T>
struct Wire<std::optional<T>> {
  static Json write(const std::optional<T>& value) { return value ? encode(*value) : Json(); }
  static std::optional<T> read(const Json& json) {
    return json.is_null() ? std::nullopt : std::optional<T>(decode<T>(json));
  }
};

template <class T>
struct Wire<std::vector<T>> {
  static Json write(const std::vector<T>& values) {
    Json json = Json::array();
    for (const T& value : values) json.push_back(encode(value));
    return json;
  }
  static std::vector<T> read(const Json& json) {
    std::vector<T> values;
    for (const Json& item : json) values.push_back(decode<T>(item));
    return values;
  }
};

/// A path need not be UTF-8, so it goes as a list of bytes.
template <>
struct Wire<std::filesystem::path> {
  static Json write(const std::filesystem::path& path) {
    return std::vector<unsigned char>(path.native().begin(), path.native().end());
  }
  static std::filesystem::path read(const Json& json) {
    const auto bytes = json.get<std::vector<unsigned char>>();
    return std::string(bytes.begin(), bytes.end());
  }
};

template <>
struct Wire<KernelName> {
  static Json write(const KernelName& name) {
    return {{"kind", name.kind}, {"file", encode(name.file)}, {"symbol", name.symbol}};
  }
  static KernelName read(const Json& json) {
    return {json.at("kind"), decode<std::filesystem::path>(json.at("file")), json.at("symbol")};
  }
};

template <>
struct Wire<DeviceChoice> {
  static Json write(DeviceChoice device) { return poolcheck::to_string(device); }
  static DeviceChoice read(const Json& json) { return parse_device(json.get<std::string>()); }
};

template <Message Request>
std::string request_line(const Request& request) {
  Json json = {{"do", Request::kName}};
  json.update(encode(request));
  return dump(json);
}

/// The encoded reply of `answer` to the one of these requests that `json` holds.
template <class... Requests>
Json dispatch(const Json& json, const auto& answer) {
  const auto name = json.at("do").get<std::string>();
  Json reply;
  const auto attempt = [&]<class Request>(Request*) {
    if (name != Request::kName) return false;
    reply = encode<typename Request::Reply>(answer(decode<Request>(json)));
    return true;
  };
  if (!(attempt(static_cast<Requests*>(nullptr)) || ...)) {
    throw std::invalid_argument("unknown request " + name);
  }
  return reply;
}

}  // namespace poolcheck::protocol
