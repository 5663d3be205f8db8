// mul, mulh, mulhsu and mulhu, on four DSP blocks.
//
// Ports:      start_i     takes the operands, and the low bits of funct3. result_o holds until the next.
// Latency:    1 clock. The partial products are registered, and their sum is not.
// Throughput: one in each clock.
module fcl_rv_multiplier (
    input  logic        clk_i,
    input  logic        start_i,
    input  logic [ 1:0] operation_i,
    input  logic [31:0] a_i,
    input  logic [31:0] b_i,
    output logic [31:0] result_o
);
  logic [31:0] low_q, high_q;
  logic signed [33:0] left_q, right_q;
  logic wants_high_q;

  function automatic logic signed [16:0] high_of(input logic [15:0] half, input logic is_signed);
    high_of = {is_signed && half[15], half};
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      low_q <= a_i[15:0] * b_i[15:0];
      left_q <= high_of(a_i[31:16], operation_i != 2'd3) * $signed({1'b0, b_i[15:0]});
      right_q <= $signed({1'b0, a_i[15:0]}) * high_of(b_i[31:16], !operation_i[1]);
      high_q <= high_of(a_i[31:16], operation_i != 2'd3) * high_of(b_i[31:16], !operation_i[1]);
      wants_high_q <= operation_i != '0;
    end
  end

  wire [47:0] upper = {high_q, low_q[31:16]} + {{14{left_q[33]}}, left_q} + {{14{right_q[33]}}, right_q};

  assign result_o = wants_high_q ? upper[47:16] : {upper[15:0], low_q[15:0]};
endmodule
