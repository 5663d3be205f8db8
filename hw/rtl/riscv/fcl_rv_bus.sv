// The AXI4 master: one burst of 32-bit words at a time, but writes need not wait for their responses.
//
// Ports:      read_i, write_i   ask for a burst, of length_i + 1 words. It begins in the clock of taken_o.
//             ordered_i   makes it wait for every earlier write. A read always waits for those to its line.
//             wdata and wstrb go straight to the bus: the first word from the clock after taken_o, and the
//                         next from the clock after each next_word_o, until sending_o falls.
//             word_o      data_o holds a word that was read, the burst's last if last_o.
//             exclusive_o the latest response was EXOKAY. failed_o: there has been an error since clear_i.
//             settled_o   nothing is open. While halt_i is high, nothing begins.
module fcl_rv_bus (
    input  logic                       clk_i,
    input  logic                       rst_i,
    input  logic                       clear_i,
    input  logic                       halt_i,
    input  logic                       read_i,
    input  logic                       write_i,
    input  logic                       ordered_i,
    input  logic                       lock_i,
    input  logic                [63:2] address_i,
    input  logic                [ 3:0] length_i,
    output logic                       taken_o,
    output logic                       sending_o,
    output logic                       next_word_o,
    output logic                       word_o,
    output logic                       last_o,
    output logic                [31:0] data_o,
    output logic                       exclusive_o,
    output logic                       settled_o,
    output logic                       failed_o,
    output fcl_pkg::bus_error_t        read_error_o,
    output fcl_pkg::bus_error_t        write_error_o,
    output logic                       arvalid_o,
    input  logic                       arready_i,
    output logic                [63:0] araddr_o,
    output logic                       awvalid_o,
    input  logic                       awready_i,
    output logic                [63:0] awaddr_o,
    output logic                [ 7:0] len_o,
    output logic                       lock_o,
    input  logic                       rvalid_i,
    input  logic                [31:0] rdata_i,
    input  logic                [ 1:0] rresp_i,
    input  logic                       rlast_i,
    output logic                       wvalid_o,
    input  logic                       wready_i,
    output logic                       wlast_o,
    input  logic                       bvalid_i,
    input  logic                [ 1:0] bresp_i
);
  localparam logic [1:0] EXOKAY = 2'b01;

  logic receiving_q;
  logic [3:0] words_left_q;
  // The writes that await their responses, which come in order. Four cover a latency of about 60 clocks.
  logic [63:2] writes_q[4];
  logic [2:0] asked_q, answered_q;

  wire [2:0] open_writes = asked_q - answered_q;
  wire free = !receiving_q && !awvalid_o && !wvalid_o;

  // A miss evicts one line and reads another, so only the latest write is worth passing.
  always_comb begin
    if (!(read_i || write_i) || !free || halt_i) taken_o = 1'b0;
    else if (open_writes == '0) taken_o = 1'b1;
    else if (ordered_i) taken_o = 1'b0;
    else if (write_i) taken_o = !open_writes[2];
    else taken_o = open_writes == 3'd1 && awaddr_o[63:6] != address_i[63:6];
  end

  assign sending_o = wvalid_o;
  assign wlast_o = words_left_q == '0;
  assign next_word_o = wvalid_o && wready_i && !wlast_o;
  assign settled_o = free && open_writes == '0;

  always_ff @(posedge clk_i) begin
    if (arready_i) arvalid_o <= 1'b0;
    if (awready_i) awvalid_o <= 1'b0;
    if (wvalid_o && wready_i) begin
      if (wlast_o) wvalid_o <= 1'b0;
      else words_left_q <= words_left_q - 4'd1;
    end
    if (taken_o) begin
      len_o  <= {4'd0, length_i};
      lock_o <= lock_i;
      if (write_i) begin
        awvalid_o <= 1'b1;
        awaddr_o <= {address_i, 2'd0};
        wvalid_o <= 1'b1;
        words_left_q <= length_i;
        writes_q[asked_q[1:0]] <= address_i;
        asked_q <= asked_q + 3'd1;
      end else begin
        arvalid_o <= 1'b1;
        araddr_o <= {address_i, 2'd0};
        receiving_q <= 1'b1;
      end
    end

    word_o <= rvalid_i;
    if (bvalid_i) begin
      answered_q  <= answered_q + 3'd1;
      exclusive_o <= bresp_i == EXOKAY;
      if (bresp_i[1] && !failed_o) begin
        failed_o <= 1'b1;
        write_error_o <= {writes_q[answered_q[1:0]], 2'd0, bresp_i};
      end
    end
    if (rvalid_i) begin
      data_o <= rdata_i;
      last_o <= rlast_i;
      exclusive_o <= rresp_i == EXOKAY;
      if (rlast_i) receiving_q <= 1'b0;
      if (rresp_i[1] && !failed_o) begin
        failed_o <= 1'b1;
        read_error_o <= {araddr_o, rresp_i};
      end
    end

    if (rst_i || clear_i) begin
      failed_o <= 1'b0;
      read_error_o <= '0;
      write_error_o <= '0;
    end
    if (rst_i) begin
      arvalid_o <= 1'b0;
      awvalid_o <= 1'b0;
      wvalid_o <= 1'b0;
      receiving_q <= 1'b0;
      asked_q <= '0;
      answered_q <= '0;
    end
  end
endmodule
