// RV32I's arithmetic, and its branch conditions.
//
// Ports:      sum_o       a_i + b_i whatever the operation: an address, which cannot wait for result_o.
//             holds_o     whether the branch whose funct3 is condition_i is taken.
// Latency:    none.
module fcl_rv_alu (
    input  logic [31:0] a_i,
    input  logic [31:0] b_i,
    input  logic [ 3:0] operation_i,
    input  logic [ 2:0] condition_i,
    output logic [31:0] sum_o,
    output logic [31:0] result_o,
    output logic        holds_o
);
  wire below = a_i < b_i;
  wire less = below ^ a_i[31] ^ b_i[31];

  assign sum_o   = a_i + b_i;
  assign holds_o = condition_i[0] ^ (condition_i[2] ? (condition_i[1] ? below : less) : a_i == b_i);

  always_comb begin
    case (operation_i[2:0])
      3'd0: result_o = operation_i[3] ? a_i - b_i : sum_o;
      3'd1: result_o = a_i << b_i[4:0];
      3'd2: result_o = {31'd0, less};
      3'd3: result_o = {31'd0, below};
      3'd4: result_o = a_i ^ b_i;
      3'd5: result_o = 32'({{32{operation_i[3] && a_i[31]}}, a_i} >> b_i[4:0]);
      3'd6: result_o = a_i | b_i;
      default: result_o = operation_i[3] ? b_i : a_i & b_i;
    endcase
  end
endmodule
