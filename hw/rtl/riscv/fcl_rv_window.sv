// The control registers that are not the shell's: the table of regions, and the report. It listens to the
// control port, whose handshakes are fcl_control's.
//
// Ports:      aw*, w*, b*, ar*   the control port. A write to the table takes the whole word.
//             set_*_o to value_o as fcl_rv_regions has them.
//             rdata_i     fcl_control's read data. rdata_o goes to the bus.
//             peek_o      the integer register that peek_i must show. Like the rest of the report, it must
//                         not change while it is being read.
// Latency:    none beyond fcl_control's.
module fcl_rv_window #(
    parameter int REPORT = 'h160,
    parameter int HOMES = 'h400,
    parameter int MAP = 'h800,
    parameter int ENTRIES = 80
) (
    input  logic        clk_i,
    input  logic        awvalid_i,
    input  logic        awready_i,
    input  logic [11:2] awaddr_i,
    input  logic        wvalid_i,
    input  logic        wready_i,
    input  logic [31:0] wdata_i,
    input  logic        bvalid_i,
    input  logic        arvalid_i,
    input  logic        arready_i,
    input  logic [11:2] araddr_i,
    input  logic [31:0] rdata_i,
    output logic [31:0] rdata_o,
    output logic        set_home_o,
    output logic        set_map_o,
    output logic [ 6:0] entry_o,
    output logic        half_o,
    output logic [31:0] value_o,
    input  logic [ 3:0] cause_i,
    input  logic [31:0] pc_i,
    input  logic [31:0] detail_i,
    input  logic [31:0] stack_limit_i,
    input  logic [63:0] cycles_i,
    input  logic [63:0] instructions_i,
    output logic [ 4:0] peek_o,
    input  logic [31:0] peek_i
);
  localparam int REGISTERS = REPORT + 32;

  logic [11:10] table_q;
  logic in_header_q, in_registers_q;
  logic [31:0] header_q;

  always_ff @(posedge clk_i) begin
    if (awvalid_i && awready_i) {table_q, entry_o, half_o} <= awaddr_i;
    if (wvalid_i && wready_i) value_o <= wdata_i;
    // Both readies are low while fcl_control holds a whole write that it has not answered.
    set_home_o <= 1'b0;
    set_map_o  <= 1'b0;
    if (!awready_i && !wready_i && !bvalid_i && entry_o < 7'(ENTRIES)) begin
      set_home_o <= table_q == 2'(HOMES >> 10);
      set_map_o  <= table_q == 2'(MAP >> 10);
    end

    if (arvalid_i && arready_i) begin
      in_header_q <= araddr_i[11:5] == 7'(REPORT >> 5);
      in_registers_q <= araddr_i[11:7] == 5'(REGISTERS >> 7);
      peek_o <= araddr_i[6:2];
      case (araddr_i[4:2])
        3'd0: header_q <= {28'd0, cause_i};
        3'd1: header_q <= pc_i;
        3'd2: header_q <= detail_i;
        3'd3: header_q <= stack_limit_i;
        3'd4: header_q <= cycles_i[31:0];
        3'd5: header_q <= cycles_i[63:32];
        3'd6: header_q <= instructions_i[31:0];
        default: header_q <= instructions_i[63:32];
      endcase
    end
  end

  assign rdata_o = in_header_q ? header_q : in_registers_q ? peek_i : rdata_i;
endmodule
