// A program with no sum of its own, whose difference needs libgcc's routine for sums.
kernel void difference(global float* x) { x[0] -= x[1]; }
