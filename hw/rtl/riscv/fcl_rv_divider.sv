// div, divu, rem and remu, by restoring division of the magnitudes.
//
// Ports:      request_i   stays high, with the operands and the low bits of funct3, until the result is taken.
//             done_o      stays high, with result_o, until taken_i.
// Latency:    34 clocks, less 7 for each leading byte of the dividend that is 0.
module fcl_rv_divider (
    input  logic        clk_i,
    input  logic        rst_i,
    input  logic        request_i,
    input  logic [ 1:0] operation_i,
    input  logic [31:0] a_i,
    input  logic [31:0] b_i,
    output logic        done_o,
    output logic [31:0] result_o,
    input  logic        taken_i
);
  logic busy_q, negate_q, by_zero_q;
  logic [5:0] left_q;
  // The dividend leaves bits_q at the top as the quotient enters it at the bottom.
  logic [31:0] bits_q, remainder_q, divisor_q;

  wire a_negative = !operation_i[0] && a_i[31];
  wire b_negative = !operation_i[0] && b_i[31];
  wire [32:0] trial = {remainder_q, bits_q[31]} - {1'b0, divisor_q};
  wire [31:0] magnitude = operation_i[1] ? remainder_q : bits_q;

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      busy_q <= 1'b0;
      done_o <= 1'b0;
    end else if (request_i) begin
      if (done_o) begin
        done_o <= !taken_i;
      end else if (!busy_q) begin
        busy_q <= 1'b1;
        left_q <= 6'd32;
        bits_q <= a_negative ? -a_i : a_i;
        divisor_q <= b_negative ? -b_i : b_i;
        remainder_q <= '0;
        by_zero_q <= b_i == '0;
        // A quotient by zero is all ones, whatever the signs.
        negate_q <= operation_i[1] ? a_negative : a_negative != b_negative && b_i != '0;
      end else if (left_q == '0) begin
        busy_q   <= 1'b0;
        done_o   <= 1'b1;
        result_o <= negate_q ? -magnitude : magnitude;
      end else if (left_q >= 6'd8 && remainder_q == '0 && bits_q[31:24] == '0 && !by_zero_q) begin
        left_q <= left_q - 6'd8;
        bits_q <= bits_q << 8;
      end else begin
        left_q <= left_q - 6'd1;
        bits_q <= {bits_q[30:0], !trial[32]};
        remainder_q <= trial[32] ? {remainder_q[30:0], bits_q[31]} : trial[31:0];
      end
    end
  end
endmodule
