// Carries a reset into another clock's domain.
//
// Ports:      rst_i comes from a register, and stays at each level for three clocks of clk_i or more.
// Latency:    2 clocks of clk_i.
module fcl_reset_crossing (
    input  logic clk_i,
    input  logic rst_i,
    output logic rst_o
);
  (* ASYNC_REG = "TRUE" *) logic [1:0] stages_q;

  assign rst_o = stages_q[1];

  always_ff @(posedge clk_i) stages_q <= {stages_q[0], rst_i};
endmodule
