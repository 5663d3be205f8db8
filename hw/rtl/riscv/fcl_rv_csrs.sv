// The stack limit, and the counts of clocks and instructions.
//
// Ports:      start_i     sets all to 0. Clocks count while running_i, and instructions at retire_i.
//             choice_i    {the stack limit, instret, the high half}: the register that value_o shows.
//             access_i    a CSR instruction completes, with the low bits of its funct3 and its operand.
// Latency:    value_o takes none.
module fcl_rv_csrs (
    input  logic        clk_i,
    input  logic        start_i,
    input  logic        running_i,
    input  logic        retire_i,
    input  logic        access_i,
    input  logic [ 2:0] choice_i,
    input  logic [ 1:0] operation_i,
    input  logic [31:0] operand_i,
    output logic [31:0] value_o,
    output logic [31:0] stack_limit_o,
    output logic [63:0] cycles_o,
    output logic [63:0] instructions_o
);
  assign value_o = choice_i[2] ? stack_limit_o :
      choice_i[1] ? instructions_o[32*choice_i[0]+:32] : cycles_o[32*choice_i[0]+:32];

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      stack_limit_o <= '0;
      cycles_o <= '0;
      instructions_o <= '0;
    end else begin
      if (running_i) cycles_o <= cycles_o + 64'd1;
      if (retire_i) instructions_o <= instructions_o + 64'd1;
      if (access_i && choice_i[2]) begin
        case (operation_i)
          2'd1: stack_limit_o <= operand_i;
          2'd2: stack_limit_o <= stack_limit_o | operand_i;
          default: stack_limit_o <= stack_limit_o & ~operand_i;
        endcase
      end
    end
  end
endmodule
