kernel void sines(global float *out, float step) {
  size_t i = get_global_id(0);
  out[i] = sin(i * step);
}
