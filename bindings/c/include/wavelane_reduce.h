/* Reductions over groups of lanes, for kernels in OpenCL C or HIP that wavelane compiles. There is nothing to link.
 *
 *     TYPE __wavelane_reduce_OPERATION_SUFFIX(mask, TYPE value)
 *
 * Each active lane passes a mask with a bit for every lane of its group, and receives the fold of the values of that
 * group's active lanes. A lane must be in its own group, and all members of a group must pass the same mask. */

#ifndef WAVELANE_REDUCE_H
#define WAVELANE_REDUCE_H

#ifdef __HIP__
#define WAVELANE_DEVICE extern "C" __attribute__((device, convergent))
#else
#define WAVELANE_DEVICE __attribute__((convergent))
#endif

#define WAVELANE_REDUCTION(operation, suffix, type) \
  WAVELANE_DEVICE type __wavelane_reduce_##operation##_##suffix(unsigned long mask, type value);

/* `sub` gives the negated sum. */
#define WAVELANE_ARITHMETIC(suffix, type) \
  WAVELANE_REDUCTION(add, suffix, type)   \
  WAVELANE_REDUCTION(sub, suffix, type)   \
  WAVELANE_REDUCTION(min, suffix, type)   \
  WAVELANE_REDUCTION(max, suffix, type)

#define WAVELANE_INTEGER(suffix, type)  \
  WAVELANE_ARITHMETIC(suffix, type)     \
  WAVELANE_REDUCTION(and, suffix, type) \
  WAVELANE_REDUCTION(or, suffix, type)  \
  WAVELANE_REDUCTION(xor, suffix, type)

WAVELANE_INTEGER(i32, int)
WAVELANE_INTEGER(u32, unsigned int)
WAVELANE_INTEGER(i64, long)
WAVELANE_INTEGER(u64, unsigned long)
WAVELANE_ARITHMETIC(f32, float)
WAVELANE_ARITHMETIC(f64, double)

#undef WAVELANE_INTEGER
#undef WAVELANE_ARITHMETIC
#undef WAVELANE_REDUCTION
#undef WAVELANE_DEVICE

#endif
