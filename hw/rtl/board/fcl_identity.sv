// The identity block of docs/uio.md: it names the design, and has a reset line for each unit.
//
// Ports:      s_*         an AXI4-Lite slave of 4 KiB.
//             reset_o     from a register. It is high for at least HOLD clocks, and until quiet_i says that
//                         the unit's bursts have ended. rst_i starts a reset of every line.
//             busy_o      high for HOLD clocks more, in which the end of the reset reaches all of the unit.
// Latency:    2 clocks.
module fcl_identity #(
    parameter logic [127:0] HASH = '0,
    parameter int LINES = 2,
    parameter int HOLD = 32  // A power of two.
) (
    input  logic             clk_i,
    input  logic             rst_i,
    output logic [LINES-1:0] reset_o,
    output logic [LINES-1:0] busy_o,
    input  logic [LINES-1:0] quiet_i,

    input  logic             s_awvalid,
    output logic             s_awready,
    input  logic [     11:0] s_awaddr,
    input  logic             s_wvalid,
    output logic             s_wready,
    input  logic [     31:0] s_wdata,
    input  logic [      3:0] s_wstrb,
    output logic             s_bvalid,
    input  logic             s_bready,
    output logic [      1:0] s_bresp,
    input  logic             s_arvalid,
    output logic             s_arready,
    input  logic [     11:0] s_araddr,
    output logic             s_rvalid,
    input  logic             s_rready,
    output logic [     31:0] s_rdata,
    output logic [      1:0] s_rresp
);
  localparam logic [31:0] MAGIC = 32'h4c434246;
  localparam logic [31:0] VERSION = 1;
  localparam logic [9:0] FIRST_LINE = 10'h40;

  logic [$clog2(HOLD)-1:0] timer_q;
  // The lines whose reset began after the last tick.
  logic [LINES-1:0] fresh_q;

  // An offset below the first line's wraps round to one above the last line's.
  wire [9:0] written = s_awaddr[11:2] - FIRST_LINE;
  wire [9:0] read = s_araddr[11:2] - FIRST_LINE;
  wire [LINES-1:0] started = s_awready && s_wstrb[0] && s_wdata[0] ? LINES'(1) << written : '0;
  wire tick = timer_q == '1;
  wire unused = &{s_awaddr[1:0], s_araddr[1:0], s_wdata[31:1], s_wstrb[3:1]};

  assign s_wready = s_awready;
  assign s_bresp  = '0;
  assign s_rresp  = '0;

  always_ff @(posedge clk_i) begin
    timer_q <= timer_q + 1'b1;
    fresh_q <= started | (tick ? '0 : fresh_q);
    reset_o <= started | (tick ? reset_o & (fresh_q | ~quiet_i) : reset_o);
    busy_o  <= started | (tick ? reset_o : busy_o);
    if (rst_i) begin
      {timer_q, fresh_q} <= '0;
      {reset_o, busy_o}  <= '1;
    end
  end

  always_ff @(posedge clk_i) begin
    s_awready <= s_awvalid && s_wvalid && !s_awready && !s_bvalid;
    s_bvalid  <= s_awready || (s_bvalid && !s_bready);
    s_arready <= s_arvalid && !s_arready && !s_rvalid;
    s_rvalid  <= s_arready || (s_rvalid && !s_rready);
    if (s_arready) begin
      case (s_araddr[11:2])
        0: s_rdata <= MAGIC;
        1: s_rdata <= VERSION;
        2: s_rdata <= LINES;
        4: s_rdata <= HASH[127:96];
        5: s_rdata <= HASH[95:64];
        6: s_rdata <= HASH[63:32];
        7: s_rdata <= HASH[31:0];
        default: s_rdata <= 32'((busy_o & (LINES'(1) << read)) != '0);
      endcase
    end
    if (rst_i) {s_awready, s_bvalid, s_arready, s_rvalid} <= '0;
  end
endmodule
