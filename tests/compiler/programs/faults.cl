// In each kernel, work-item 13 faults. The tests know these lines by their numbers.
#define GUILTY (get_global_id(0) == 13)

kernel void in_vstore(global float* out) {
  vstore_half4_rtp((float4)(1), GUILTY ? 1000 : 0, (global half*)out);
}
kernel void in_sincos(global float* out) {
  out[0] = sincos(out[1], out + (GUILTY ? 1000 : 2));
}
typedef struct { int words[40]; } Large;
kernel void in_copy(global float* out) {
  ((global Large*)out)[GUILTY ? 1000 : 1] = ((global Large*)out)[0];
}
kernel void in_atomic(global float* out) {
  atomic_inc((global int*)out + (GUILTY ? 1000 : 0));
}
kernel void through_null(global float* out) {
  if (GUILTY) *(global int*)0 = 1;
}
kernel void past_local(global float* out) {
  local float tile[8];
  tile[GUILTY ? (int)out[0] + 8 : get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[1] = tile[(int)out[0]];
}
kernel void leaves_early(global float* out) {
  if (GUILTY) return;
  barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void waits_alone(global float* out) {
  if (GUILTY) barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void waits_elsewhere(global float* out) {
  if (GUILTY) barrier(CLK_LOCAL_MEM_FENCE);
  else barrier(CLK_LOCAL_MEM_FENCE);
}
int deep(int n) { volatile int room[8]; room[n & 7] = n; return n ? deep(n - 1) + room[0] : 0; }
kernel void recurses(global float* out) {
  out[0] = deep(GUILTY ? 100000 : 20);
}
kernel void past_image(write_only image2d_t image) {
  write_imagef(image, (int2)(GUILTY ? 4 : 3, 1), 0);
}
