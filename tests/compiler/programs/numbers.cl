// What must be exact, on three floats for each work-item.
kernel void arithmetic(global const float* in, global float* out) {
  const float3 x = vload3(get_global_id(0), in);
  const float results[] = {x.x + x.y,  x.x - x.y, x.x * x.y,  x.x / x.y,  fma(x.x, x.y, x.z), sqrt(x.x),
                           floor(x.x), ceil(x.x), trunc(x.x), round(x.x), rint(x.x),          fmax(x.x, x.y),
                           fmin(x.x, x.y)};
  for (int at = 0; at < 13; ++at) out[get_global_id(0) * 13 + at] = results[at];
}

kernel void conversions(global const float* in, global long* out) {
  const float3 x = vload3(get_global_id(0), in);
  const long whole = as_long(x.xy) >> (as_uint(x.z) & 63);
  ushort halves[4];
  vstore_half_rte(x.x, 0, (half*)halves);
  vstore_half_rtz(x.x, 1, (half*)halves);
  vstore_half_rtp(x.x, 2, (half*)halves);
  vstore_half_rtn(x.x, 3, (half*)halves);
  const long results[] = {halves[0],
                          halves[1],
                          halves[2],
                          halves[3],
                          as_uint(vload_half(1, (half*)halves)),
                          convert_int_sat(x.x),
                          convert_uchar3_sat_rte(x).x,
                          convert_long_sat_rtn(x.x),
                          as_uint(convert_float_rtz(whole)),
                          as_uint(convert_float_rtp(whole)),
                          as_uint(convert_float2_rtn((int2)(whole)).y),
                          as_uint((float)whole),
                          ctz(whole)};
  for (int at = 0; at < 13; ++at) out[get_global_id(0) * 13 + at] = results[at];
}
