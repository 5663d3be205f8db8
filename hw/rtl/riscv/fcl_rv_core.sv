// The RV32IMA pipeline: fetch, decode (d_), execute (x_), and memory with write-back (m_).
//
// Only the last stage changes anything that software can see, so every trap is exact. An instruction that the
// cache lacks travels down as a FETCH: on a wrong path it is dropped like any other, and in the last stage
// the memory system serves or refuses it like a load.
//
// Ports:      start_i     empties the pipeline. stall_i must then be high for at least 32 clocks.
//             next_pc_o   the instruction cache answers in the next clock, when it has become pc_o.
//             next_*_o    a load, store or atomic enters the last stage with this clock.
//             kind_o to data_o   the last stage. loaded_i is the whole word at address_o.
//             stall_i     holds every stage. So does stop_o, by which the last asks for a trap. After a trap
//                         it stays high, and last_pc_o and address_o are the report's pc and detail.
// Throughput: an instruction a clock. jalr and a branch that was guessed wrong take one more, and so does the
//             use of a load, a product or a CSR by the very next instruction. A division takes up to 35.
module fcl_rv_core (
    input  logic                      clk_i,
    input  logic                      start_i,
    input  logic                      running_i,
    input  logic               [31:0] entry_i,
    input  logic               [31:0] a0_i,
    input  logic               [31:0] a1_i,
    input  logic               [31:0] a2_i,
    output logic               [31:0] next_pc_o,
    output logic               [31:0] pc_o,
    input  logic               [31:0] instruction_i,
    input  logic                      present_i,
    output logic                      next_access_o,
    output logic                      next_reads_o,
    output logic               [30:2] next_address_o,
    output fcl_rv_pkg::kind_t         kind_o,
    output logic               [ 1:0] size_o,
    output logic               [ 4:0] variant_o,
    output logic               [31:0] address_o,
    output logic               [31:0] data_o,
    input  logic               [31:0] loaded_i,
    input  logic                      stall_i,
    output logic                      stop_o,
    output fcl_rv_pkg::cause_t        cause_o,
    output logic               [31:0] last_pc_o,
    output logic               [31:0] stack_limit_o,
    output logic               [63:0] cycles_o,
    output logic               [63:0] instructions_o,
    input  logic               [ 4:0] peek_i,
    output logic               [31:0] peek_o
);
  localparam logic [5:0] SP = 6'd2;

  fcl_rv_pkg::kind_t d_kind, x_kind_q, m_kind_q;
  logic [5:0] d_rd, x_rd_q, m_rd_q;
  logic [2:0] d_funct3, x_funct3_q, m_funct3_q;
  logic [4:0] d_variant, x_variant_q, d_rs1, d_rs2;
  logic [3:0] d_alu, x_alu_q;
  logic d_uses_rs1, d_uses_rs2, d_uses_immediate, d_jumps, x_jumped_q, x_holds, x_divided, m_moves_sp_q;
  logic [31:0] d_immediate, d_offset, d_file1, d_file2;
  logic [31:0] x_pc_q, x_a_q, x_b_q, x_data_q, x_sum, x_computed, x_quotient, x_result;
  // The address that fetch did not go on at. It is also the result of jal, jalr and auipc.
  logic [31:0] x_other_q;
  logic [31:0] m_result_q, m_product, m_csr, m_value;

  wire advance = !stall_i && !stop_o;

  // Decode.
  fcl_rv_decoder u_decoder (
      .instruction_i,
      .present_i,
      .kind_o          (d_kind),
      .rs1_o           (d_rs1),
      .rs2_o           (d_rs2),
      .rd_o            (d_rd),
      .uses_rs1_o      (d_uses_rs1),
      .uses_rs2_o      (d_uses_rs2),
      .uses_immediate_o(d_uses_immediate),
      .immediate_o     (d_immediate),
      .offset_o        (d_offset),
      .jumps_o         (d_jumps),
      .alu_o           (d_alu),
      .funct3_o        (d_funct3),
      .variant_o       (d_variant)
  );

  fcl_rv_registers u_registers (
      .clk_i,
      .start_i,
      .a0_i,
      .a1_i,
      .a2_i,
      .write_i(advance && m_rd_q != fcl_rv_pkg::NO_REGISTER),
      .rd_i   (m_rd_q[4:0]),
      .value_i(m_value),
      .rs1_i  (d_rs1),
      .rs1_o  (d_file1),
      .rs2_i  (d_rs2),
      .rs2_o  (d_file2),
      .peek_i,
      .peek_o
  );

  wire d_rs1_in_x = {1'b0, d_rs1} == x_rd_q;
  wire d_rs2_in_x = {1'b0, d_rs2} == x_rd_q;
  wire [31:0] d_first = d_rs1_in_x ? x_result : {1'b0, d_rs1} == m_rd_q ? m_value : d_file1;
  wire [31:0] d_second = d_rs2_in_x ? x_result : {1'b0, d_rs2} == m_rd_q ? m_value : d_file2;
  wire d_too_early = x_kind_q >= fcl_rv_pkg::MULTIPLY && (d_uses_rs1 && d_rs1_in_x || d_uses_rs2 && d_rs2_in_x);
  // A missing instruction sends one FETCH, and stays until that has been served.
  wire d_waits = present_i ? d_too_early : x_kind_q == fcl_rv_pkg::FETCH || m_kind_q == fcl_rv_pkg::FETCH;
  wire [31:0] d_following = pc_o + 32'd4;
  wire [31:0] d_target = pc_o + d_offset;

  // Execute.
  fcl_rv_alu u_alu (
      .a_i        (x_a_q),
      .b_i        (x_b_q),
      .operation_i(x_alu_q),
      .condition_i(x_funct3_q),
      .sum_o      (x_sum),
      .result_o   (x_computed),
      .holds_o    (x_holds)
  );

  fcl_rv_multiplier u_multiplier (
      .clk_i,
      .start_i    (advance && x_kind_q == fcl_rv_pkg::MULTIPLY),
      .operation_i(x_funct3_q[1:0]),
      .a_i        (x_a_q),
      .b_i        (x_b_q),
      .result_o   (m_product)
  );

  fcl_rv_divider u_divider (
      .clk_i,
      .rst_i      (start_i),
      .request_i  (x_kind_q == fcl_rv_pkg::DIVIDE),
      .operation_i(x_funct3_q[1:0]),
      .a_i        (x_a_q),
      .b_i        (x_b_q),
      .done_o     (x_divided),
      .result_o   (x_quotient),
      .taken_i    (advance)
  );

  always_comb begin
    if (x_kind_q == fcl_rv_pkg::RELATIVE || x_kind_q == fcl_rv_pkg::JALR) x_result = x_other_q;
    else if (x_kind_q == fcl_rv_pkg::DIVIDE) x_result = x_quotient;
    else x_result = x_computed;
  end

  wire x_waits = x_kind_q == fcl_rv_pkg::DIVIDE && !x_divided;
  wire x_redirects = x_kind_q == fcl_rv_pkg::JALR || (x_kind_q == fcl_rv_pkg::BRANCH && x_holds != x_jumped_q);

  assign next_reads_o = x_kind_q == fcl_rv_pkg::LOAD || x_kind_q == fcl_rv_pkg::ATOMIC;
  assign next_access_o = advance && (next_reads_o || x_kind_q == fcl_rv_pkg::STORE);
  assign next_address_o = x_sum[30:2];

  always_comb begin
    if (!advance || x_waits) next_pc_o = pc_o;
    else if (x_redirects) next_pc_o = x_kind_q == fcl_rv_pkg::JALR ? x_sum & ~32'd1 : x_other_q;
    else if (d_too_early || !present_i) next_pc_o = pc_o;
    else next_pc_o = d_jumps ? d_target : d_following;
  end

  // Memory and write-back.
  fcl_rv_csrs u_csrs (
      .clk_i,
      .start_i,
      .running_i,
      .retire_i   (advance && m_kind_q != fcl_rv_pkg::BUBBLE && m_kind_q != fcl_rv_pkg::FETCH),
      .access_i   (advance && m_kind_q == fcl_rv_pkg::CSR),
      .choice_i   (variant_o[2:0]),
      .operation_i(m_funct3_q[1:0]),
      .operand_i  (m_result_q),
      .value_o    (m_csr),
      .stack_limit_o,
      .cycles_o,
      .instructions_o
  );

  wire [15:0] m_half = m_result_q[1] ? loaded_i[31:16] : loaded_i[15:0];
  wire [ 7:0] m_byte = m_result_q[0] ? m_half[15:8] : m_half[7:0];

  always_comb begin
    if (m_kind_q < fcl_rv_pkg::MULTIPLY) m_value = m_result_q;
    else if (m_kind_q == fcl_rv_pkg::MULTIPLY) m_value = m_product;
    else if (m_kind_q == fcl_rv_pkg::CSR) m_value = m_csr;
    else if (m_funct3_q[1]) m_value = loaded_i;
    else if (m_funct3_q[0]) m_value = {{16{!m_funct3_q[2] && m_half[15]}}, m_half};
    else m_value = {{24{!m_funct3_q[2] && m_byte[7]}}, m_byte};
  end

  assign kind_o = m_kind_q;
  assign size_o = m_funct3_q[1:0];
  assign address_o = m_result_q;
  assign stop_o = m_kind_q >= fcl_rv_pkg::ECALL || (m_moves_sp_q && m_result_q < stack_limit_o);

  always_comb begin
    case (m_kind_q)
      fcl_rv_pkg::ECALL: cause_o = m_result_q == '0 ? fcl_rv_pkg::ENDED : fcl_rv_pkg::SOFTWARE_TRAP;
      fcl_rv_pkg::EBREAK: cause_o = fcl_rv_pkg::BREAKPOINT;
      fcl_rv_pkg::ILLEGAL: cause_o = fcl_rv_pkg::ILLEGAL_INSTRUCTION;
      default: cause_o = fcl_rv_pkg::STACK_OVERFLOW;
    endcase
  end

  always_ff @(posedge clk_i) begin
    pc_o <= start_i ? entry_i : next_pc_o;
    if (advance) begin
      m_kind_q <= x_waits ? fcl_rv_pkg::BUBBLE : x_kind_q;
      m_rd_q <= x_waits ? fcl_rv_pkg::NO_REGISTER : x_rd_q;
      m_moves_sp_q <= !x_waits && x_rd_q == SP && x_kind_q < fcl_rv_pkg::MULTIPLY;
      // A FETCH reads the word at its pc.
      m_result_q <= x_kind_q == fcl_rv_pkg::FETCH ? x_pc_q : x_result;
      m_funct3_q <= x_kind_q == fcl_rv_pkg::FETCH ? 3'd2 : x_funct3_q;
      variant_o <= x_variant_q;
      data_o <= x_data_q;
      last_pc_o <= x_pc_q;
      if (!x_waits) begin
        x_kind_q <= x_redirects || d_waits ? fcl_rv_pkg::BUBBLE : d_kind;
        x_rd_q <= x_redirects || d_waits ? fcl_rv_pkg::NO_REGISTER : d_rd;
        x_pc_q <= pc_o;
        x_a_q <= d_first;
        x_b_q <= d_uses_immediate ? d_immediate : d_second;
        x_data_q <= d_second;
        x_alu_q <= d_alu;
        x_funct3_q <= d_funct3;
        x_variant_q <= d_variant;
        x_jumped_q <= d_jumps;
        x_other_q <= d_jumps || d_kind == fcl_rv_pkg::JALR ? d_following : d_target;
      end
    end
    if (start_i) begin
      x_kind_q <= fcl_rv_pkg::BUBBLE;
      x_rd_q <= fcl_rv_pkg::NO_REGISTER;
      m_kind_q <= fcl_rv_pkg::BUBBLE;
      m_rd_q <= fcl_rv_pkg::NO_REGISTER;
      m_moves_sp_q <= 1'b0;
    end
  end
endmodule
