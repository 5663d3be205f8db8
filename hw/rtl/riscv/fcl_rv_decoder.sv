// Takes an RV32IMA instruction apart.
//
// Ports:      present_i     low if the cache lacks the instruction, which makes it a FETCH.
//             immediate_o   replaces rs2 as the ALU's second operand if uses_immediate_o.
//             offset_o      from the pc: of a jump, a branch or auipc.
//             jumps_o       the guess: jal and backward branches are taken.
//             variant_o     an atomic's funct5, or {the stack limit, instret, the high half} for a CSR.
//             For a trap, the ALU's result is the detail of the report.
// Latency:    none.
module fcl_rv_decoder (
    input  logic              [31:0] instruction_i,
    input  logic                     present_i,
    output fcl_rv_pkg::kind_t        kind_o,
    output logic              [ 4:0] rs1_o,
    output logic              [ 4:0] rs2_o,
    output logic              [ 5:0] rd_o,
    output logic                     uses_rs1_o,
    output logic                     uses_rs2_o,
    output logic                     uses_immediate_o,
    output logic              [31:0] immediate_o,
    output logic              [31:0] offset_o,
    output logic                     jumps_o,
    output logic              [ 3:0] alu_o,
    output logic              [ 2:0] funct3_o,
    output logic              [ 4:0] variant_o
);
  localparam logic [6:0] OP_LOAD = 7'h03, OP_FENCE = 7'h0f, OP_IMMEDIATE = 7'h13, OP_AUIPC = 7'h17;
  localparam logic [6:0] OP_STORE = 7'h23, OP_ATOMIC = 7'h2f, OP_REGISTER = 7'h33, OP_LUI = 7'h37;
  localparam logic [6:0] OP_BRANCH = 7'h63, OP_JALR = 7'h67, OP_JAL = 7'h6f, OP_SYSTEM = 7'h73;
  localparam logic [31:0] ECALL = 32'h0000_0073, EBREAK = 32'h0010_0073;
  localparam logic [11:0] STACK_LIMIT = 12'h800, CYCLE = 12'hc00, COUNTER_CHOICE = 12'h082;
  localparam logic [4:0] A0 = 5'd10;

  wire [31:0] i = instruction_i;
  wire [ 6:0] funct7 = i[31:25];
  logic legal, writes;

  assign funct3_o = i[14:12];
  assign rs1_o = i[6:0] == OP_SYSTEM && funct3_o == '0 ? A0 : i[19:15];
  assign rs2_o = i[24:20];

  // Apart from the rest, because the next pc waits for it. Three bits tell the three opcodes apart.
  always_comb begin
    if (i[4]) offset_o = {i[31:12], 12'd0};
    else if (i[3]) offset_o = {{12{i[31]}}, i[19:12], i[20], i[30:21], 1'b0};
    else offset_o = {{20{i[31]}}, i[7], i[30:25], i[11:8], 1'b0};
  end
  assign jumps_o = i[6:0] == OP_JAL || (i[6:0] == OP_BRANCH && i[31]);

  always_comb begin
    kind_o = fcl_rv_pkg::COMPUTE;
    legal = 1'b1;
    writes = 1'b1;
    uses_rs1_o = 1'b1;
    uses_rs2_o = 1'b0;
    uses_immediate_o = 1'b1;
    immediate_o = {{20{i[31]}}, i[31:20]};
    alu_o = fcl_rv_pkg::ALU_ADD;
    variant_o = i[31:27];
    case (i[6:0])
      OP_IMMEDIATE: begin
        alu_o = {funct3_o == 3'd5 && i[30], funct3_o};
        legal = funct3_o[1:0] != 2'd1 || funct7 == {1'b0, alu_o[3], 5'd0};
      end
      OP_REGISTER: begin
        uses_rs2_o = 1'b1;
        uses_immediate_o = 1'b0;
        alu_o = {i[30], funct3_o};
        if (funct7 == 7'd1) kind_o = funct3_o[2] ? fcl_rv_pkg::DIVIDE : fcl_rv_pkg::MULTIPLY;
        else legal = funct7 == '0 || (funct7 == 7'h20 && (funct3_o == 3'd0 || funct3_o == 3'd5));
      end
      OP_BRANCH: begin
        kind_o = fcl_rv_pkg::BRANCH;
        writes = 1'b0;
        uses_rs2_o = 1'b1;
        uses_immediate_o = 1'b0;
        legal = funct3_o[2:1] != 2'd1;
      end
      OP_LOAD: begin
        kind_o = fcl_rv_pkg::LOAD;
        legal  = funct3_o != 3'd3 && funct3_o < 3'd6;
      end
      OP_STORE: begin
        kind_o = fcl_rv_pkg::STORE;
        writes = 1'b0;
        uses_rs2_o = 1'b1;
        immediate_o[4:0] = i[11:7];
        legal = funct3_o < 3'd3;
      end
      OP_LUI: begin
        uses_rs1_o = 1'b0;
        immediate_o = {i[31:12], 12'd0};
        alu_o = fcl_rv_pkg::ALU_SECOND;
      end
      OP_JAL, OP_AUIPC: begin
        kind_o = fcl_rv_pkg::RELATIVE;
        uses_rs1_o = 1'b0;
      end
      OP_JALR: begin
        kind_o = fcl_rv_pkg::JALR;
        legal  = funct3_o == '0;
      end
      OP_ATOMIC: begin
        kind_o = fcl_rv_pkg::ATOMIC;
        uses_rs2_o = 1'b1;
        immediate_o = '0;
        legal = funct3_o == 3'd2 && (i[28:27] == '0 || i[31:29] == '0) &&
            (i[31:27] != fcl_rv_pkg::LOAD_RESERVED || rs2_o == '0);
      end
      OP_FENCE: begin
        kind_o = fcl_rv_pkg::FENCE;
        writes = 1'b0;
        legal  = funct3_o == '0;
      end
      OP_SYSTEM: begin
        immediate_o = funct3_o[2] ? {27'd0, i[19:15]} : '0;
        if (funct3_o[2] || i == EBREAK) alu_o = fcl_rv_pkg::ALU_SECOND;
        if (funct3_o[1:0] == '0) begin
          kind_o = i[20] ? fcl_rv_pkg::EBREAK : fcl_rv_pkg::ECALL;
          legal  = i == ECALL || i == EBREAK;
        end else begin
          kind_o = fcl_rv_pkg::CSR;
          variant_o = {2'd0, !i[30], i[21], i[27]};
          legal = i[31:20] == STACK_LIMIT ||
              ((i[31:20] & ~COUNTER_CHOICE) == CYCLE && funct3_o[1] && i[19:15] == '0);
        end
      end
      default: legal = 1'b0;
    endcase
    if (!legal) begin
      kind_o = fcl_rv_pkg::ILLEGAL;
      uses_immediate_o = 1'b1;
      immediate_o = i;
      alu_o = fcl_rv_pkg::ALU_SECOND;
    end
    if (!present_i) kind_o = fcl_rv_pkg::FETCH;
    rd_o = present_i && writes && i[11:7] != '0 ? {1'b0, i[11:7]} : fcl_rv_pkg::NO_REGISTER;
  end
endmodule
