// 16 KiB of instructions: direct-mapped, in lines of 64 bytes.
//
// Ports:      next_pc_i   is read in every clock, and is pc_i in the next.
//             fill_i      writes word_i of pc_i's line. label_i then makes the line present, up to last_word_i.
//             clear_i     drops the line line_i.
// Latency:    1 clock.
module fcl_rv_instruction_cache (
    input  logic        clk_i,
    input  logic [13:2] next_pc_i,
    input  logic [31:0] pc_i,
    output logic [31:0] instruction_o,
    output logic        present_o,
    input  logic        fill_i,
    input  logic [ 3:0] word_i,
    input  logic [31:0] data_i,
    input  logic        label_i,
    input  logic [ 3:0] last_word_i,
    input  logic        clear_i,
    input  logic [ 7:0] line_i
);
  // {valid, the high bits of the address, the last word that lies in the region}
  logic [22:0] tag;

  fcl_rv_ram #(
      .ADDRESS_BITS(12)
  ) u_words (
      .clk_i,
      .read_i         (1'b1),
      .read_address_i (next_pc_i),
      .data_o         (instruction_o),
      .write_i        (fill_i),
      .write_address_i({pc_i[13:6], word_i}),
      .data_i
  );

  fcl_rv_ram #(
      .ADDRESS_BITS(8),
      .LANE_BITS   (23)
  ) u_tags (
      .clk_i,
      .read_i         (1'b1),
      .read_address_i (next_pc_i[13:6]),
      .data_o         (tag),
      .write_i        (label_i || clear_i),
      .write_address_i(clear_i ? line_i : pc_i[13:6]),
      .data_i         ({!clear_i, pc_i[31:14], last_word_i})
  );

  assign present_o = tag[22:4] == {1'b1, pc_i[31:14]} && pc_i[5:2] <= tag[3:0] && pc_i[1:0] == '0;
endmodule
