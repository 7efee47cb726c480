#include "wavelane_reduce.h"

// The lanes take turns in three groups. Each learns its group's largest value and its sum.
kernel void groups(global const int *values, global int *largest, global int *sums) {
  uint lane = get_local_id(0);
  ulong group = 0x9249249249249249ul << (lane % 3);
  largest[lane] = __wavelane_reduce_max_i32(group, values[lane]);
  sums[lane] = __wavelane_reduce_add_i32(group, values[lane]);
}
