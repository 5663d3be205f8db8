// The 32 integer registers, in distributed RAM, with a third read port for the host.
//
// Ports:      start_i     sets a0 to a2 from their inputs and the others to 0, over the next 32 clocks.
//             write_i     must not name x0, nor come in those clocks.
// Latency:    reads take none, and show a write from the next clock on.
module fcl_rv_registers (
    input  logic        clk_i,
    input  logic        start_i,
    input  logic [31:0] a0_i,
    input  logic [31:0] a1_i,
    input  logic [31:0] a2_i,
    input  logic        write_i,
    input  logic [ 4:0] rd_i,
    input  logic [31:0] value_i,
    input  logic [ 4:0] rs1_i,
    output logic [31:0] rs1_o,
    input  logic [ 4:0] rs2_i,
    output logic [31:0] rs2_o,
    input  logic [ 4:0] peek_i,
    output logic [31:0] peek_o
);
  logic [31:0] values_q[32];
  logic [5:0] next_q;  // The one to set. It rests at 32.

  wire setting = !next_q[5];

  function automatic logic [31:0] first_value(input logic [4:0] number);
    first_value = number == 5'd10 ? a0_i : number == 5'd11 ? a1_i : number == 5'd12 ? a2_i : '0;
  endfunction

  always_ff @(posedge clk_i) begin
    if (write_i || setting) values_q[setting?next_q[4:0] : rd_i] <= setting ? first_value(next_q[4:0]) : value_i;
    if (start_i) next_q <= '0;
    else if (setting) next_q <= next_q + 6'd1;
  end

  assign rs1_o  = values_q[rs1_i];
  assign rs2_o  = values_q[rs2_i];
  assign peek_o = values_q[peek_i];
endmodule
