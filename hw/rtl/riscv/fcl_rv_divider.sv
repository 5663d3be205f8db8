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

  // Functions, not wires, which a simulator would evaluate in every clock.
  function automatic logic is_negative(input logic sign);
    is_negative = sign && !operation_i[0];
  endfunction

  function automatic logic [31:0] negated_if(input logic negate, input logic [31:0] value);
    negated_if = negate ? -value : value;
  endfunction

  // The remainder with the dividend's next bit, less the divisor if that fits; and the quotient's next bit.
  function automatic logic [32:0] reduced(input logic [32:0] partial);
    reduced = partial - {1'b0, divisor_q};
    reduced = reduced[32] ? {partial[31:0], 1'b0} : {reduced[31:0], 1'b1};
  endfunction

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
        bits_q <= negated_if(is_negative(a_i[31]), a_i);
        divisor_q <= negated_if(is_negative(b_i[31]), b_i);
        remainder_q <= '0;
        by_zero_q <= b_i == '0;
        // A quotient by zero is all ones, whatever the signs.
        negate_q <= is_negative(operation_i[1] ? a_i[31] : a_i[31] != b_i[31] && b_i != '0);
      end else if (left_q == '0) begin
        busy_q   <= 1'b0;
        done_o   <= 1'b1;
        result_o <= negated_if(negate_q, operation_i[1] ? remainder_q : bits_q);
      end else if (left_q >= 6'd8 && remainder_q == '0 && bits_q[31:24] == '0 && !by_zero_q) begin
        left_q <= left_q - 6'd8;
        bits_q <= bits_q << 8;
      end else begin
        left_q <= left_q - 6'd1;
        bits_q[31:1] <= bits_q[30:0];
        {remainder_q, bits_q[0]} <= reduced({remainder_q, bits_q[31]});
      end
    end
  end
endmodule
