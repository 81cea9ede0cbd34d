#include "ref/tensors.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/view_as_real.h>
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/errors.hpp"
#include "base/number_format.hpp"

namespace poolcheck {
namespace {

constexpr std::array<std::pair<Dtype, at::ScalarType>, 16> kScalarTypes{{
    {Dtype::boolean, at::kBool},
    {Dtype::uint8, at::kByte},
    {Dtype::int8, at::kChar},
    {Dtype::int16, at::kShort},
    {Dtype::int32, at::kInt},
    {Dtype::int64, at::kLong},
    {Dtype::float16, at::kHalf},
    {Dtype::bfloat16, at::kBFloat16},
    {Dtype::float32, at::kFloat},
    {Dtype::float64, at::kDouble},
    {Dtype::complex64, at::kComplexFloat},
    {Dtype::complex128, at::kComplexDouble},
    {Dtype::float8_e4m3fn, at::kFloat8_e4m3fn},
    {Dtype::float8_e5m2, at::kFloat8_e5m2},
    {Dtype::float8_e4m3fnuz, at::kFloat8_e4m3fnuz},
    {Dtype::float8_e5m2fnuz, at::kFloat8_e5m2fnuz},
}};

template <class T>
Literal::List list_of(const at::Tensor& tensor) {
  const at::Tensor host = tensor.to(at::kCPU, c10::CppTypeToScalarType<T>::value).contiguous();
  Literal::List values;
  values.reserve(host.numel());
  for (const T value : c10::ArrayRef<T>(host.data_ptr<T>(), host.numel())) {
    values.emplace_back().value = value;
  }
  return values;
}

[[noreturn]] void does_not_fit(const Literal& value, Dtype dtype) {
  throw UsageError(fmt::format("{} is not a value of {}", to_string(value), info(dtype).name));
}

double real_of(const Literal& value, Dtype dtype) {
  if (const auto* real = value.get<double>()) return *real;
  if (const auto* integer = value.get<std::int64_t>()) return static_cast<double>(*integer);
  does_not_fit(value, dtype);
}

std::int64_t integer_of(const Literal& value, Dtype dtype) {
  if (const auto* truth = value.get<bool>()) return *truth ? 1 : 0;
  std::optional<std::int64_t> whole;
  if (const auto* integer = value.get<std::int64_t>()) whole = *integer;
  const auto* real = value.get<double>();
  if (real != nullptr && std::trunc(*real) == *real && std::abs(*real) <= 0x1p53) {
    whole = static_cast<std::int64_t>(*real);
  }
  const IntegerRange range = integer_range(dtype);
  if (!whole || *whole < range.min || *whole > range.max) does_not_fit(value, dtype);
  return *whole;
}

c10::complex<double> complex_of(const Literal& value, Dtype dtype) {
  const auto* parts = value.get<Literal::List>();
  if (parts == nullptr) return {real_of(value, dtype), 0};
  if (parts->size() != 2) does_not_fit(value, dtype);
  return {real_of(parts->front(), dtype), real_of(parts->back(), dtype)};
}

template <class T>
at::Tensor tensor_of(const Literal::List& values, Dtype dtype, const Shape& shape,
                     T (*convert)(const Literal&, Dtype)) {
  const at::Tensor wide = at::empty(shape, c10::CppTypeToScalarType<T>::value);
  T* element = wide.mutable_data_ptr<T>();
  for (const Literal& value : values) *element++ = convert(value, dtype);
  return wide.to(scalar_type(dtype));
}

std::string first_line(const c10::Error& error) {
  const std::string text = error.what_without_backtrace();
  return text.substr(0, text.find('\n'));
}

}  // namespace

at::ScalarType scalar_type(Dtype dtype) {
  for (const auto& [ours, theirs] : kScalarTypes) {
    if (ours == dtype) return theirs;
  }
  throw Unavailable(fmt::format("LibTorch has no dtype {}", info(dtype).name));
}

Dtype dtype_of(const at::Tensor& tensor) {
  for (const auto& [ours, theirs] : kScalarTypes) {
    if (theirs == tensor.scalar_type()) return ours;
  }
  throw Unavailable(
      fmt::format("specs have no name for the dtype {}", c10::toString(tensor.scalar_type())));
}

Literal::List to_literals(const at::Tensor& tensor) {
  if (tensor.scalar_type() == at::kBool) return list_of<bool>(tensor);
  if (tensor.is_floating_point()) return list_of<double>(tensor);
  if (!tensor.is_complex()) return list_of<std::int64_t>(tensor);
  const Literal::List parts = list_of<double>(as_real(tensor));
  Literal::List pairs;
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    pairs.push_back({Literal::List{parts[i], parts[i + 1]}});
  }
  return pairs;
}

at::Tensor from_literals(const Literal::List& values, Dtype dtype, const Shape& shape) {
  if (std::cmp_not_equal(values.size(), element_count(shape))) {
    throw UsageError(
        fmt::format("{} values are given for {} elements", values.size(), element_count(shape)));
  }
  switch (info(dtype).kind) {
    case DtypeKind::floating:
      return tensor_of(values, dtype, shape, real_of);
    case DtypeKind::complex:
      return tensor_of(values, dtype, shape, complex_of);
    default:
      return tensor_of(values, dtype, shape, integer_of);
  }
}

at::Tensor as_real(const at::Tensor& tensor) {
  return tensor.is_complex() ? at::view_as_real(tensor.resolve_conj()) : tensor;
}

void ref::rethrow_translated() {
  try {
    throw;
  } catch (const c10::OutOfMemoryError& error) {
    throw OutOfMemory(first_line(error));
  } catch (const c10::AcceleratorError& error) {
    // A launch that is too large for the grid does no harm to the device; any other fault does.
    const std::string text = first_line(error);
    if (text.find("invalid configuration") != std::string::npos ||
        text.find("invalid argument") != std::string::npos) {
      throw Refused(text);
    }
    throw std::runtime_error(text);
  } catch (const c10::Error& error) {
    // The CPU allocator has no error type of its own.
    const std::string text = first_line(error);
    if (text.find("DefaultCPUAllocator") != std::string::npos) throw OutOfMemory(text);
    throw Refused(text);
  }
}

}  // namespace poolcheck
