// The word that an atomic writes.
//
// Ports:      start_i     takes the operands. result_o holds until the next.
//             variant_i   the atomic's funct5. For amoswap and sc the result is operand_i.
// Latency:    1 clock.
module fcl_rv_atomic (
    input  logic        clk_i,
    input  logic        start_i,
    input  logic [ 4:0] variant_i,
    input  logic [31:0] old_i,
    input  logic [31:0] operand_i,
    output logic [31:0] result_o
);
  always_ff @(posedge clk_i) begin
    if (start_i) begin
      case (variant_i)
        5'b00000: result_o <= old_i + operand_i;
        5'b00100: result_o <= old_i ^ operand_i;
        5'b01000: result_o <= old_i | operand_i;
        5'b01100: result_o <= old_i & operand_i;
        // Bit 3 says unsigned, and bit 2 the maximum.
        5'b10000, 5'b10100, 5'b11000, 5'b11100: begin
          result_o <= (old_i < operand_i) ^ (!variant_i[3] && old_i[31] != operand_i[31]) ^ variant_i[2] ?
              old_i : operand_i;
        end
        default:  result_o <= operand_i;
      endcase
    end
  end
endmodule
