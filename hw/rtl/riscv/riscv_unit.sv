// The RISC-V compute unit: a core and its memory system behind the Vitis control registers.
// docs/riscv-core.md is its contract, and kernel.toml its manifest.
module riscv_unit #(
    localparam int DATA_WIDTH = 32
) (
    output logic m_axi_gmem_awlock,
    output logic m_axi_gmem_arlock,
    `include "fcl_ports.svh"
);
  localparam int REG_ENTRY = 'h10;
  localparam int REG_ARGUMENT = 'h14;
  localparam int REG_UNIT = 'h18;
  localparam int REG_UNITS = 'h1c;
  localparam int REG_LOCAL_BYTES = 'h20;
  localparam int REG_REGIONS = 'h24;
  localparam int ARGS_END = 'h28;
  localparam int REG_REPORT = 'h160;
  localparam int REG_REGION0 = 'h400;
  localparam int REG_MAP = 'h800;

  localparam logic [1:0] OKAY = 2'b00;
  localparam logic [1:0] INCR = 2'b01;
  localparam logic [2:0] WORD = 3'd2;
  // Other units must see a write once it is answered, so nothing on the way may buffer or cache it.
  localparam logic [3:0] MODIFIABLE = 4'b0010;

  logic [8*ARGS_END-1:8*'h10] args;
  logic start, running, idle, halt, quiet, software_reset, rst_q;
  logic present, next_access, next_reads, stall, stop, set_home, set_map, half;
  logic [31:0] control_rdata, next_pc, pc, instruction, address, data, loaded, last_pc, stack_limit, peeked, value;
  logic [30:2] next_address;
  logic [63:0] cycles, instructions;
  logic [6:0] entry;
  logic [4:0] variant, peek;
  logic [1:0] size;
  fcl_rv_pkg::kind_t kind;
  fcl_rv_pkg::cause_t stop_cause, cause;
  fcl_pkg::bus_error_t read_error, write_error;

  // Every burst has ID 0, the counts have few bits, and the instruction cache takes its tag from pc.
  wire unused = &{
    m_axi_gmem_bid,
    m_axi_gmem_rid,
    args[8*REG_LOCAL_BYTES+17+:15],
    args[8*REG_REGIONS+7+:25],
    next_pc[31:14],
    next_pc[1:0]
  };

  always_ff @(posedge ap_clk) rst_q <= !ap_rst_n || software_reset;

  assign s_axi_control_bresp = OKAY;
  assign s_axi_control_rresp = OKAY;

  fcl_control #(
      .ARGS_END(ARGS_END)
  ) u_control (
      .clk_i        (ap_clk),
      .rst_i        (!ap_rst_n),
      .awvalid_i    (s_axi_control_awvalid),
      .awready_o    (s_axi_control_awready),
      .awaddr_i     (s_axi_control_awaddr),
      .wvalid_i     (s_axi_control_wvalid),
      .wready_o     (s_axi_control_wready),
      .wdata_i      (s_axi_control_wdata),
      .wstrb_i      (s_axi_control_wstrb),
      .bvalid_o     (s_axi_control_bvalid),
      .bready_i     (s_axi_control_bready),
      .arvalid_i    (s_axi_control_arvalid),
      .arready_o    (s_axi_control_arready),
      .araddr_i     (s_axi_control_araddr),
      .rvalid_o     (s_axi_control_rvalid),
      .rready_i     (s_axi_control_rready),
      .rdata_o      (control_rdata),
      .interrupt_o  (interrupt),
      .args_o       (args),
      .start_o      (start),
      .finished_i   (idle),
      .halt_o       (halt),
      .quiet_i      (quiet),
      .reset_o      (software_reset),
      .read_error_i (read_error),
      .write_error_i(write_error)
  );

  fcl_rv_window #(
      .REPORT(REG_REPORT),
      .HOMES (REG_REGION0),
      .MAP   (REG_MAP)
  ) u_window (
      .clk_i         (ap_clk),
      .awvalid_i     (s_axi_control_awvalid),
      .awready_i     (s_axi_control_awready),
      .awaddr_i      (s_axi_control_awaddr[11:2]),
      .wvalid_i      (s_axi_control_wvalid),
      .wready_i      (s_axi_control_wready),
      .wdata_i       (s_axi_control_wdata),
      .bvalid_i      (s_axi_control_bvalid),
      .arvalid_i     (s_axi_control_arvalid),
      .arready_i     (s_axi_control_arready),
      .araddr_i      (s_axi_control_araddr[11:2]),
      .rdata_i       (control_rdata),
      .rdata_o       (s_axi_control_rdata),
      .set_home_o    (set_home),
      .set_map_o     (set_map),
      .entry_o       (entry),
      .half_o        (half),
      .value_o       (value),
      .cause_i       (cause),
      .pc_i          (last_pc),
      .detail_i      (address),
      .stack_limit_i (stack_limit),
      .cycles_i      (cycles),
      .instructions_i(instructions),
      .peek_o        (peek),
      .peek_i        (peeked)
  );

  fcl_rv_core u_core (
      .clk_i         (ap_clk),
      .start_i       (start),
      .running_i     (running),
      .entry_i       (args[8*REG_ENTRY+:32]),
      .a0_i          (args[8*REG_ARGUMENT+:32]),
      .a1_i          (args[8*REG_UNIT+:32]),
      .a2_i          (args[8*REG_UNITS+:32]),
      .next_pc_o     (next_pc),
      .pc_o          (pc),
      .instruction_i (instruction),
      .present_i     (present),
      .next_access_o (next_access),
      .next_reads_o  (next_reads),
      .next_address_o(next_address),
      .kind_o        (kind),
      .size_o        (size),
      .variant_o     (variant),
      .address_o     (address),
      .data_o        (data),
      .loaded_i      (loaded),
      .stall_i       (stall),
      .stop_o        (stop),
      .cause_o       (stop_cause),
      .last_pc_o     (last_pc),
      .stack_limit_o (stack_limit),
      .cycles_o      (cycles),
      .instructions_o(instructions),
      .peek_i        (peek),
      .peek_o        (peeked)
  );

  fcl_rv_memory u_memory (
      .clk_i         (ap_clk),
      .rst_i         (rst_q),
      .start_i       (start),
      .local_bytes_i (args[8*REG_LOCAL_BYTES+:17]),
      .regions_i     (args[8*REG_REGIONS+:7]),
      .next_pc_i     (next_pc[13:2]),
      .pc_i          (pc),
      .instruction_o (instruction),
      .present_o     (present),
      .next_access_i (next_access),
      .next_reads_i  (next_reads),
      .next_address_i(next_address),
      .kind_i        (kind),
      .size_i        (size),
      .variant_i     (variant),
      .address_i     (address),
      .data_i        (data),
      .loaded_o      (loaded),
      .stall_o       (stall),
      .stop_i        (stop),
      .stop_cause_i  (stop_cause),
      .set_home_i    (set_home),
      .set_map_i     (set_map),
      .entry_i       (entry),
      .half_i        (half),
      .value_i       (value),
      .running_o     (running),
      .idle_o        (idle),
      .cause_o       (cause),
      .halt_i        (halt),
      .quiet_o       (quiet),
      .read_error_o  (read_error),
      .write_error_o (write_error),
      .arvalid_o     (m_axi_gmem_arvalid),
      .arready_i     (m_axi_gmem_arready),
      .araddr_o      (m_axi_gmem_araddr),
      .awvalid_o     (m_axi_gmem_awvalid),
      .awready_i     (m_axi_gmem_awready),
      .awaddr_o      (m_axi_gmem_awaddr),
      .len_o         (m_axi_gmem_arlen),
      .lock_o        (m_axi_gmem_arlock),
      .rvalid_i      (m_axi_gmem_rvalid),
      .rdata_i       (m_axi_gmem_rdata),
      .rresp_i       (m_axi_gmem_rresp),
      .rlast_i       (m_axi_gmem_rlast),
      .wvalid_o      (m_axi_gmem_wvalid),
      .wready_i      (m_axi_gmem_wready),
      .wdata_o       (m_axi_gmem_wdata),
      .wstrb_o       (m_axi_gmem_wstrb),
      .wlast_o       (m_axi_gmem_wlast),
      .bvalid_i      (m_axi_gmem_bvalid),
      .bresp_i       (m_axi_gmem_bresp)
  );

  assign m_axi_gmem_arid = '0;
  assign m_axi_gmem_arsize = WORD;
  assign m_axi_gmem_arburst = INCR;
  assign m_axi_gmem_arcache = MODIFIABLE;
  assign m_axi_gmem_arprot = '0;
  assign m_axi_gmem_rready = 1'b1;
  assign m_axi_gmem_awid = '0;
  assign m_axi_gmem_awlen = m_axi_gmem_arlen;
  assign m_axi_gmem_awlock = m_axi_gmem_arlock;
  assign m_axi_gmem_awsize = WORD;
  assign m_axi_gmem_awburst = INCR;
  assign m_axi_gmem_awcache = MODIFIABLE;
  assign m_axi_gmem_awprot = '0;
  assign m_axi_gmem_bready = 1'b1;
endmodule
