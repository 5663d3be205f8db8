// Hands each transfer of an AXI response channel (R or B) to the master that its index names.
//
// Ports:      in_*     the shared channel. in_ready_o is a register.
//             out_*    a valid and a ready for each master, and the data for all.
//             halt_i   that master's transfers are dropped.
//             passed_o a transfer of that master is taken or dropped in this clock.
// Latency:    1 clock.
// Throughput: one transfer a clock. A master that is not ready holds up the others.
module fcl_response_router #(
    parameter int MASTERS = 2,
    parameter int INDEX_WIDTH = 1,
    parameter int WIDTH = 8
) (
    input  logic                   clk_i,
    input  logic                   rst_i,
    input  logic [    MASTERS-1:0] halt_i,
    input  logic                   in_valid_i,
    output logic                   in_ready_o,
    input  logic [INDEX_WIDTH-1:0] in_index_i,
    input  logic [      WIDTH-1:0] in_data_i,
    output logic [    MASTERS-1:0] out_valid_o,
    input  logic [    MASTERS-1:0] out_ready_i,
    output logic [      WIDTH-1:0] out_data_o,
    output logic [    MASTERS-1:0] passed_o
);
  logic valid;
  logic [INDEX_WIDTH-1:0] index;

  wire [MASTERS-1:0] owner = valid ? MASTERS'(1) << index : '0;

  assign out_valid_o = owner & ~halt_i;
  assign passed_o = owner & (out_ready_i | halt_i);

  fcl_skid_buffer #(
      .WIDTH(INDEX_WIDTH + WIDTH)
  ) u_input (
      .clk_i,
      .rst_i,
      .in_valid_i,
      .in_ready_o,
      .in_data_i  ({in_index_i, in_data_i}),
      .out_valid_o(valid),
      .out_ready_i(passed_o != '0),
      .out_data_o ({index, out_data_o})
  );
endmodule
