/* The interface between poolcheck and a native kernel. C99 or C++; it needs DLPack alone. */
#ifndef POOLCHECK_KERNEL_H
#define POOLCHECK_KERNEL_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */
#ifdef __cplusplus
#define PC_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define PC_EXPORT __attribute__((visibility("default")))
#endif

/* Later versions only append fields to pc_call. */
#define PC_ABI_VERSION 1

typedef enum pc_status {
  PC_OK = 0,
  PC_UNSUPPORTED = 1, /* Fails a declared workload; skips a generated case. */
  PC_FAILED = 2
} pc_status;

typedef enum pc_kind { PC_NONE, PC_BOOL, PC_INT, PC_FLOAT, PC_STRING, PC_LIST } pc_kind;

/* A param's value. A bool or an int sets both `integer` and `real`. */
typedef struct pc_value {
  pc_kind kind;
  int64_t integer;
  double real;
  const char* text;
  const struct pc_value* items;
  int64_t item_count;
} pc_value;

typedef struct pc_param {
  const char* name;
  pc_value value;
} pc_param;

/* One call. Tensors and params come in the spec's order, with defaults filled in. Every tensor has
 * strides, in elements, and a byte_offset of 0. An absent optional input has ndim -1. */
typedef struct pc_call {
  uint32_t abi_version;
  const char* op;
  const DLTensor* inputs;
  int32_t input_count;
  const DLTensor* outputs; /* Dense, in the first input's memory format. Write every element. */
  int32_t output_count;
  const pc_param* params;
  int32_t param_count;
  void* stream; /* A cudaStream_t; NULL on the CPU. */
  /* Uninitialised memory on the tensors' device, aligned to 256 bytes, valid for this call. */
  void* (*scratch)(const struct pc_call* call, size_t bytes);
  /* Tells the report which path ran or, beside another status than PC_OK, why none did. */
  void (*note)(const struct pc_call* call, const char* text);
  void* context; /* poolcheck's own. */
} pc_call;

/* Export one as `poolcheck_kernel`, or under the name given in `--kernel FILE:symbol`.
 * An optional `<symbol>_prepare` of the same type may compile ahead: it is called from several
 * threads, with null data pointers, while other calls run. It must launch nothing. */
typedef pc_status (*pc_kernel)(const pc_call* call);

/* The named param, or NULL if the op has none. */
static inline const pc_value* pc_find_param(const pc_call* call, const char* name) {
  for (int32_t i = 0; i < call->param_count; ++i) {
    if (strcmp(call->params[i].name, name) == 0) return &call->params[i].value;
  }
  return NULL;
}

/* One axis of a param that is an int, a one-item list or a list with an item for each axis.
 * Gives `fallback` for None and for an absent param. */
static inline int64_t pc_axis(const pc_value* value, int64_t axis, int64_t fallback) {
  if (value != NULL && value->kind == PC_LIST) {
    const int64_t item = value->item_count == 1 ? 0 : axis;
    value = item < value->item_count ? &value->items[item] : NULL;
  }
  return value == NULL || value->kind == PC_NONE ? fallback : value->integer;
}

static inline int64_t pc_numel(const DLTensor* tensor) {
  int64_t count = 1;
  for (int32_t i = 0; i < tensor->ndim; ++i) count *= tensor->shape[i];
  return count;
}
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
