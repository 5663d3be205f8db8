// A block RAM with a read port, and a write port with an enable for each lane.
//
// Ports:      data_o      holds until the next read_i. A word must not be used if it was read in the clock in
//                         which it was written.
// Latency:    1 clock.
module fcl_rv_ram #(
    parameter int ADDRESS_BITS = 9,
    parameter int LANES = 1,
    parameter int LANE_BITS = 32
) (
    input  logic                       clk_i,
    input  logic                       read_i,
    input  logic [   ADDRESS_BITS-1:0] read_address_i,
    output logic [LANES*LANE_BITS-1:0] data_o,
    input  logic [          LANES-1:0] write_i,
    input  logic [   ADDRESS_BITS-1:0] write_address_i,
    input  logic [LANES*LANE_BITS-1:0] data_i
);
  (* no_rw_check *) logic [LANES*LANE_BITS-1:0] words_q[2**ADDRESS_BITS];

  always_ff @(posedge clk_i) begin
    if (read_i) data_o <= words_q[read_address_i];
    if (write_i != '0) begin
      for (int lane = 0; lane < LANES; lane++) begin
        if (write_i[lane]) words_q[write_address_i][LANE_BITS*lane+:LANE_BITS] <= data_i[LANE_BITS*lane+:LANE_BITS];
      end
    end
  end
endmodule
