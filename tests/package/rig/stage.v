// XORs each byte with `KEY. The key comes from a reset in the second clock's domain, and from nowhere else.
`ifndef KEY
`define KEY 8'h00
`endif
module stage (
    input  wire        clk,
    input  wire        rst,
    input  wire        slow_clk,
    input  wire        slow_rst,
    input  wire [31:0] in_tdata,
    input  wire        in_tlast,
    input  wire        in_tvalid,
    output wire        in_tready,
    output wire [31:0] out_tdata,
    output wire        out_tlast,
    output wire        out_tvalid,
    input  wire        out_tready
);
  reg [7:0] key;
  reg slow_runs, runs;
  assign {out_tdata, out_tlast} = {in_tdata ^ {4{key}}, in_tlast};
  assign out_tvalid = runs && in_tvalid;
  assign in_tready = runs && out_tready;

  always @(posedge clk) runs <= !rst && slow_runs;
  always @(posedge slow_clk) begin
    slow_runs <= !slow_rst;
    if (slow_rst) key <= `KEY;
  end
endmodule
