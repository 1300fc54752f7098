// Converts values by a schema's types, as Python's argument parser does.
#include "bridge/values.h"

#include <ATen/EmptyTensor.h>

#include <array>
#include <string_view>

namespace dg {
namespace {

using c10::IValue;
using c10::TypeKind;
using Type = c10::ScalarType;

// In the order of dg_dtype.
constexpr std::array<Type, DG_DTYPE_COUNT> kDtypes = {
    Type::Undefined,       Type::Bool,          Type::Byte,        Type::Char,
    Type::Short,           Type::Int,           Type::Long,        Type::Half,
    Type::BFloat16,        Type::Float,         Type::Double,      Type::ComplexFloat,
    Type::ComplexDouble,   Type::UInt16,        Type::UInt32,      Type::UInt64,
    Type::ComplexHalf,     Type::Float8_e4m3fn, Type::Float8_e5m2, Type::Float8_e4m3fnuz,
    Type::Float8_e5m2fnuz, Type::Float8_e8m0fnu};
static_assert(kDtypes.back() != Type::Byte, "a dg_dtype has no torch type here");

template <typename Enum>
struct Named {
  std::string_view name;
  Enum value;
};
constexpr std::array<Named<c10::MemoryFormat>, 4> kFormats = {{
    {"contiguous", c10::MemoryFormat::Contiguous},
    {"preserve", c10::MemoryFormat::Preserve},
    {"channels_last", c10::MemoryFormat::ChannelsLast},
    {"channels_last_3d", c10::MemoryFormat::ChannelsLast3d},
}};
constexpr std::array<Named<c10::Layout>, 7> kLayouts = {{
    {"strided", c10::Layout::Strided},
    {"sparse_coo", c10::Layout::Sparse},
    {"sparse_csr", c10::Layout::SparseCsr},
    {"sparse_csc", c10::Layout::SparseCsc},
    {"sparse_bsr", c10::Layout::SparseBsr},
    {"sparse_bsc", c10::Layout::SparseBsc},
    {"jagged", c10::Layout::Jagged},
}};
// These have no dg_dtype: the harness never holds such values, but some ops are asked for them.
constexpr std::array<Named<Type>, 3> kQuantized = {{
    {"qint8", Type::QInt8},
    {"quint8", Type::QUInt8},
    {"qint32", Type::QInt32},
}};

bool give(IValue value, IValue &out) {
  out = std::move(value);
  return true;
}

template <typename Names>
bool to_enum(const dg_value &value, const Names &names, IValue &out) {
  if (value.kind != DG_VALUE_STRING) return false;
  std::string_view name = value.string;
  name = name.substr(0, name.find("_format"));
  for (const auto &known : names)
    if (known.name == name) return give(known.value, out);
  return false;
}

bool is_whole(const dg_value &value) {
  return value.kind == DG_VALUE_INT || value.kind == DG_VALUE_BOOL;
}

bool to_scalar(const dg_value &value, IValue &out) {
  if (value.kind == DG_VALUE_BOOL) return give(value.integer != 0, out);
  if (value.kind == DG_VALUE_INT) return give(value.integer, out);
  if (value.kind == DG_VALUE_FLOAT) return give(value.number[0], out);
  return value.kind == DG_VALUE_COMPLEX &&
         give(c10::complex<double>(value.number[0], value.number[1]), out);
}

bool to_wrapped_number(const dg_value &value, IValue &out) {
  if (!to_scalar(value, out)) return false;
  at::Tensor number = at::detail::empty_cpu({}, out.toScalar().type());
  if (value.kind == DG_VALUE_BOOL) {
    *static_cast<bool *>(number.mutable_data_ptr()) = value.integer != 0;
  } else {
    std::memcpy(number.mutable_data_ptr(), value.number, number.itemsize());
  }
  number.unsafeGetTensorImpl()->set_wrapped_number(true);
  return give(std::move(number), out);
}

bool to_tensor(const dg_value &value, Fit fit, IValue &out) {
  if (value.kind == DG_VALUE_TENSOR)
    return value.tensor != nullptr && give(value.tensor->value, out);
  if (fit == Fit::exact) return false;
  return value.kind == DG_VALUE_NONE ? give(at::Tensor(), out) : to_wrapped_number(value, out);
}

bool to_object(const dg_value &value, TypeKind kind, IValue &out) {
  if (value.kind != DG_VALUE_OBJECT) return false;
  out = *static_cast<const IValue *>(value.object);
  return out.type()->kind() == kind;
}

bool to_single(const dg_value &value, TypeKind kind, Fit fit, IValue &out) {
  switch (kind) {
    case TypeKind::TensorType: return to_tensor(value, fit, out);
    case TypeKind::NumberType: return to_scalar(value, out);
    case TypeKind::IntType:
    case TypeKind::SymIntType:
      return (fit == Fit::loose ? is_whole(value) : value.kind == DG_VALUE_INT) &&
             give(value.integer, out);
    case TypeKind::BoolType:
    case TypeKind::SymBoolType:
      return (fit == Fit::loose ? is_whole(value) : value.kind == DG_VALUE_BOOL) &&
             give(value.integer != 0, out);
    case TypeKind::FloatType:
    case TypeKind::SymFloatType:
      if (is_whole(value)) return give(static_cast<double>(value.integer), out);
      return value.kind == DG_VALUE_FLOAT && give(value.number[0], out);
    case TypeKind::ComplexType:
      return to_scalar(value, out) && give(out.toScalar().toComplexDouble(), out);
    case TypeKind::StringType: return value.kind == DG_VALUE_STRING && give(value.string, out);
    case TypeKind::ScalarTypeType:
      if (value.kind == DG_VALUE_DTYPE) return give(torch_dtype(value.dtype), out);
      return to_enum(value, kQuantized, out);
    case TypeKind::DeviceObjType:
      return value.kind == DG_VALUE_DEVICE && give(numbered_device(value.integer), out);
    case TypeKind::MemoryFormatType: return to_enum(value, kFormats, out);
    case TypeKind::LayoutType: return to_enum(value, kLayouts, out);
    default: return to_object(value, kind, out);
  }
}

// A parameter's type has two forms: `real` tells ScalarType and SymInt from int, and `boxed` is
// what kernels expect a list to be tagged with.
struct Wanted {
  const c10::Type &real, &boxed;
  int length;  // N of int[N], or 0
  Fit fit;
};

bool convert(const dg_value &value, const Wanted &wanted, IValue &out);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema's type
bool to_list(const dg_value &value, const Wanted &wanted, IValue &out) {
  const c10::TypePtr &boxed = wanted.boxed.expectRef<c10::ListType>().getElementType();
  const Wanted item{*wanted.real.expectRef<c10::ListType>().getElementType(), *boxed, 0,
                    wanted.fit};
  const bool repeated = value.kind != DG_VALUE_LIST;
  if (repeated && wanted.length == 0) return false;
  const int count = repeated ? wanted.length : value.count;
  c10::impl::GenericList list(boxed);
  list.reserve(count);
  for (int i = 0; i < count; i++) {
    if (!convert(repeated ? value : value.items[i], item, out)) return false;
    list.push_back(std::move(out));
  }
  return give(list, out);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema's type
bool convert(const dg_value &value, const Wanted &wanted, IValue &out) {
  const TypeKind kind = wanted.real.kind();
  if (kind == TypeKind::ListType) return to_list(value, wanted, out);
  if (kind != TypeKind::OptionalType) return to_single(value, kind, wanted.fit, out);
  if (value.kind == DG_VALUE_NONE) return give(IValue(), out);
  return convert(
      value,
      {*wanted.real.expectRef<c10::OptionalType>().getElementType(),
       *wanted.boxed.expectRef<c10::OptionalType>().getElementType(), wanted.length, wanted.fit},
      out);
}

dg_value from_scalar(const c10::Scalar &scalar) {
  dg_value value{};
  if (scalar.isIntegral(/*includeBool=*/true)) {
    value.kind = scalar.isBoolean() ? DG_VALUE_BOOL : DG_VALUE_INT;
    value.integer =
        scalar.type() == Type::UInt64 ? static_cast<int64_t>(scalar.toUInt64()) : scalar.toLong();
    return value;
  }
  const c10::complex<double> number = scalar.toComplexDouble();
  value.kind = scalar.isComplex() ? DG_VALUE_COMPLEX : DG_VALUE_FLOAT;
  value.number[0] = number.real();
  value.number[1] = number.imag();
  return value;
}

}  // namespace

c10::ScalarType torch_dtype(dg_dtype dtype) {
  if (dtype <= DG_NO_DTYPE || dtype >= DG_DTYPE_COUNT) throw BadArgument("not a dtype");
  return kDtypes[dtype];
}

dg_dtype our_dtype(c10::ScalarType type) {
  for (size_t i = 0; i < kDtypes.size(); i++)
    if (kDtypes[i] == type) return static_cast<dg_dtype>(i);
  return DG_NO_DTYPE;
}

bool to_torch(const dg_value &value, const c10::Argument &parameter, Fit fit, IValue &out) {
  if (value.kind == DG_VALUE_DEFAULT)
    return parameter.default_value().has_value() && give(*parameter.default_value(), out);
  return convert(value, {*parameter.real_type(), *parameter.type(), parameter.N().value_or(0), fit},
                 out);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema's type
dg_value from_torch(dg_scope &scope, IValue value, TypeKind declared) {
  dg_value ours{DG_VALUE_NONE, 0, {}};
  if (value.isNone() || (value.isTensor() && !value.toTensor().defined())) return ours;
  if (value.isTensor()) {
    ours.kind = DG_VALUE_TENSOR;
    ours.tensor = scope.keep(std::move(value).toTensor());
  } else if (declared == TypeKind::ScalarTypeType) {
    ours.kind = DG_VALUE_DTYPE;
    ours.dtype = our_dtype(value.toScalarType());
  } else if (value.isScalar()) {
    ours = from_scalar(value.toScalar());
  } else if (value.isList()) {
    const c10::ArrayRef<IValue> items = value.toListRef();
    ours = scope.new_list(items.size());
    for (size_t i = 0; i < items.size(); i++)
      ours.items[i] = from_torch(scope, items[i], TypeKind::AnyType);
  } else if (value.isString()) {
    ours.kind = DG_VALUE_STRING;
    ours.string = scope.objects.emplace_back(std::move(value)).toStringRef().c_str();
  } else {
    ours.kind = DG_VALUE_OBJECT;
    ours.object = &scope.objects.emplace_back(std::move(value));
  }
  return ours;
}

}  // namespace dg
