#include "sample.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

namespace poolcheck::kernels {
namespace {

using Sizes = std::vector<std::int64_t>;

constexpr DLDataType boolean{kDLBool, 8, 1};
constexpr DLDataType int64{kDLInt, 64, 1};

DLDataType dtype_named(const std::string& name) {
  static const std::map<std::string, DLDataType> dtypes{{"bool", boolean},
                                                        {"uint8", {kDLUInt, 8, 1}},
                                                        {"int8", {kDLInt, 8, 1}},
                                                        {"int16", {kDLInt, 16, 1}},
                                                        {"int32", {kDLInt, 32, 1}},
                                                        {"int64", int64},
                                                        {"float16", {kDLFloat, 16, 1}},
                                                        {"bfloat16", {kDLBfloat, 16, 1}},
                                                        {"float32", {kDLFloat, 32, 1}}};
  if (!dtypes.contains(name)) throw std::invalid_argument("no such dtype: " + name);
  return dtypes.at(name);
}

Sizes numbers(const std::string& text, char separator) {
  Sizes values;
  for (const std::string& item : split(text, separator)) values.push_back(std::stoll(item));
  return values;
}

Sizes dense_strides(const Sizes& shape, bool channels_last) {
  Sizes strides(shape.size());
  std::int64_t step = channels_last ? shape.at(1) : 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const bool is_channel = channels_last && axis == 1;
    strides[axis] = is_channel ? 1 : step;
    if (!is_channel) step *= shape[axis];
  }
  return strides;
}

bool is_one_of(const std::string& op, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return op.starts_with(prefix); });
}

}  // namespace

Sample::Sample(std::string text) : text_(std::move(text)) {
  const std::vector<std::string> words = split(text_, ' ');
  if (words.size() < 3)
    throw std::invalid_argument("expected an op, a dtype and a shape: " + text_);
  op_ = words[0];
  const DLDataType dtype = dtype_named(words[1]);
  const bool channels_last = std::ranges::count(words, "nhwc") > 0;
  for (const std::string& word : std::span(words).subspan(2)) {
    if (std::isdigit(word[0]) != 0) {
      const std::vector<std::string> parts = split(word, ':');
      const Sizes shape = numbers(parts[0], 'x');
      const Sizes strides = parts.size() > 1
                                ? numbers(parts[1], ',')
                                : dense_strides(shape, channels_last && word == words[2]);
      inputs_.push_back(tensor(dtype, shape, strides));
    } else if (word != "nhwc") {
      read_param(word);
    }
  }
  call_ = {.abi_version = PC_ABI_VERSION,
           .op = op_.c_str(),
           .inputs = inputs_.data(),
           .input_count = static_cast<int>(inputs_.size()),
           .params = params_.data(),
           .param_count = static_cast<int>(params_.size())};

  const Sizes shape = output_shape();
  if (std::ranges::min(shape) < 1) throw std::invalid_argument("the output is empty: " + text_);
  const bool predicate = is_one_of(op_, {"Eq", "Ne", "Gt", "Lt", "Ge", "LeF", "Logical"});
  const Sizes strides = dense_strides(shape, channels_last);
  outputs_.push_back(tensor(predicate ? boolean : dtype, shape, strides));
  if (op_.ends_with("IndicesFwdOp")) outputs_.push_back(tensor(int64, shape, strides));
  call_.outputs = outputs_.data();
  call_.output_count = static_cast<int>(outputs_.size());
  problem_ = read_problem(call_);
}

std::optional<Launch> Sample::tuned(int architecture) const {
  Target target = target_;
  target.clusters = architecture >= oldest_cluster_architecture;
  return problem_->tuned(target);
}

bool Sample::exact() const {
  if (op_ == "PoolNdFwdOp") return text_param(call_, "mode") == "max";
  if (op_ == "DivFwdOp") return !text_param(call_, "rounding_mode").empty();
  return !is_one_of(op_, {"Avg", "AdaptiveAvg", "Upsample", "Pow", "Lerp", "Remainder"});
}

void Sample::read_param(const std::string& word) {
  const std::vector<std::string> sides = split(word, '=');
  if (sides.size() != 2) throw std::invalid_argument("expected NAME=VALUE: " + word);
  if (word.starts_with('@')) {
    target_.knobs[sides[0].substr(1)] = std::stoi(sides[1]);
    return;
  }
  std::vector<pc_value>& items = lists_.emplace_back();
  for (const std::string& item : split(sides[1], ',')) {
    if (std::isalpha(item[0]) != 0) {
      items.push_back({.kind = PC_STRING, .text = texts_.emplace_back(item).c_str()});
    } else {
      items.push_back({item.find('.') == std::string::npos ? PC_INT : PC_FLOAT, std::stoll(item),
                       std::stod(item)});
    }
  }
  const pc_value list{.kind = PC_LIST, .items = items.data(), .item_count = std::ssize(items)};
  const bool single = items.size() == 1 && sides[0] != "kernel_shape";
  params_.push_back({texts_.emplace_back(sides[0]).c_str(), single ? items[0] : list});
}

DLTensor Sample::tensor(DLDataType dtype, Sizes shape, Sizes strides) {
  return {.device = {kDLCPU, 0},
          .ndim = static_cast<int>(shape.size()),
          .dtype = dtype,
          .shape = sizes_.emplace_back(std::move(shape)).data(),
          .strides = sizes_.emplace_back(std::move(strides)).data()};
}

std::int64_t Sample::param(const char* name, int axis, std::int64_t fallback) const {
  return pc_axis(pc_find_param(&call_, name), axis, fallback);
}

Sizes Sample::output_shape() const {
  Sizes shape(inputs_[0].shape, inputs_[0].shape + inputs_[0].ndim);
  if (inputs_.size() == 2) {
    const DLTensor& other = inputs_[1];
    shape.insert(shape.begin(), std::max(other.ndim - inputs_[0].ndim, 0), 1);
    for (int back = 1; back <= other.ndim; ++back) {
      shape.end()[-back] = std::max(shape.end()[-back], other.shape[other.ndim - back]);
    }
    return shape;
  }
  const int rank = static_cast<int>(shape.size()) - 2;
  for (int axis = 0; axis < rank; ++axis) {
    std::int64_t& size = shape[2 + axis];
    if (const pc_value* factor = pc_find_param(&call_, "scale_factor")) {
      const double scale = factor->kind == PC_LIST ? factor->items[axis].real : factor->real;
      size = static_cast<std::int64_t>(static_cast<double>(size) * scale);
    } else if (is_one_of(op_, {"Adaptive", "Upsample"})) {
      size = param("output_size", axis, param("size", axis, 0));
    } else {
      const bool nd = op_ == "PoolNdFwdOp";
      const auto kernel = param(nd ? "kernel_shape" : "kernel_size", axis, 1);
      const auto stride = nd ? param("strides", axis, 1) : param("stride", axis, kernel);
      const auto before = param(nd ? "pads" : "padding", axis, 0);
      const auto after = nd ? param("pads", rank + axis, 0) : before;
      const auto span = (kernel - 1) * param(nd ? "dilations" : "dilation", axis, 1) + 1;
      const auto overhang = param("ceil_mode", 0, 0) != 0 ? std::min(stride, span - before) - 1 : 0;
      size = (size + before + after + overhang - span + stride) / stride;
    }
  }
  return shape;
}

std::size_t span_bytes(const DLTensor& tensor) {
  std::int64_t last = 0;
  for (int axis = 0; axis < tensor.ndim; ++axis)
    last += (tensor.shape[axis] - 1) * tensor.strides[axis];
  return (last + 1) * tensor.dtype.bits / 8;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

}  // namespace poolcheck::kernels
