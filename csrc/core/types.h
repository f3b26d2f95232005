/* The element types, numbered as in TensorProto. A type narrower than a byte takes a whole one,
 * with its bits at the low end. */
#pragma once
#include "api.h"
#include <stddef.h>

typedef enum {
    TYPE_UNDEFINED,
    TYPE_FLOAT,
    TYPE_UINT8,
    TYPE_INT8,
    TYPE_UINT16,
    TYPE_INT16,
    TYPE_INT32,
    TYPE_INT64,
    TYPE_STRING,
    TYPE_BOOL,
    TYPE_FLOAT16,
    TYPE_DOUBLE,
    TYPE_UINT32,
    TYPE_UINT64,
    TYPE_COMPLEX64,
    TYPE_COMPLEX128,
    TYPE_BFLOAT16,
    TYPE_FLOAT8E4M3FN,
    TYPE_FLOAT8E4M3FNUZ,
    TYPE_FLOAT8E5M2,
    TYPE_FLOAT8E5M2FNUZ,
    TYPE_UINT4,
    TYPE_INT4,
    TYPE_FLOAT4E2M1,
    TYPE_FLOAT8E8M0,
    TYPE_UINT2,
    TYPE_INT2,
    TYPE_FLOAT6E2M3,
    TYPE_FLOAT6E3M2,
    TYPE_COUNT
} Type;

typedef enum { CLASS_BOOL, CLASS_SIGNED, CLASS_UNSIGNED, CLASS_REAL, CLASS_OTHER } TypeClass;

/* Which bit patterns of a float format are not finite numbers. */
typedef enum {
    SPECIALS_IEEE,     /* the top exponent: infinities and NaN */
    SPECIALS_NAN,      /* all ones: NaN */
    SPECIALS_NAN_ZERO, /* what would be negative zero: NaN */
    SPECIALS_NONE
} Specials;

typedef struct {
    const char *name;
    int size, bits;
    TypeClass class;
    int mantissa, bias;
    Specials specials;
    double max;
} TypeInfo;

typedef ol_string String;

extern const TypeInfo TYPES[TYPE_COUNT];

static inline const char *type_name(Type type) { return TYPES[type].name; }
static inline int64_t type_size(Type type) { return TYPES[type].size; }
static inline bool is_real(Type type) { return TYPES[type].class == CLASS_REAL; }
static inline bool is_signed(Type type) { return TYPES[type].class == CLASS_SIGNED; }
static inline bool is_unsigned(Type type) { return TYPES[type].class == CLASS_UNSIGNED; }
static inline bool is_integer(Type type) { return is_signed(type) || is_unsigned(type); }
static inline bool fits_float(Type type) {
    return type == TYPE_FLOAT || type == TYPE_FLOAT16 || type == TYPE_BFLOAT16;
}

/* The range of a numeric type, finite values only. The greatest 64-bit integers round up. */
double type_lowest(Type type);
double type_highest(Type type);

/* Orders by bytes, which for UTF-8 is by code point. */
int compare_strings(String a, String b);
