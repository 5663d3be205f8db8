kernel void clip(global const short* in, global short* out, short limit) {
  const size_t i = get_global_id(0);
  out[i] = clamp(in[i], (short)-limit, limit);
}
