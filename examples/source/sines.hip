// With ROCm installed, `#include <hip/hip_runtime.h>` and drop `-nogpuinc`. These lines stand in for it.
#define __global__ __attribute__((global))
extern "C" __attribute__((device)) float __ocml_sin_f32(float);
extern "C" __attribute__((device)) unsigned long __ockl_get_global_id(unsigned);

extern "C" __global__ void sines(float *out, float step) {
  unsigned long i = __ockl_get_global_id(0);
  out[i] = __ocml_sin_f32(i * step);
}
