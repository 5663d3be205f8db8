// From a stream of bytes to frames, and back. Nothing here touches a socket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "remote/protocol.hpp"

namespace fabricl::remote {

struct Header {
  uint32_t size = 0;  // Of what follows.
  Type type{};
  Id id = 0;
};
static_assert(sizeof(Header) == 16);

// A walk through the bytes of a box in memory, row by row. Data frames carry them with no gaps.
class Rows {
 public:
  Rows() = default;
  // With a null `base`, the bytes lie nowhere: what is written is dropped.
  Rows(std::byte* base, const hal::Box& box);

  uint64_t left() const { return left_; }
  // The next bytes that lie side by side, at most `most`. Empty if they lie nowhere.
  std::span<std::byte> peek(uint64_t most) const;
  void skip(uint64_t count) { left_ -= count; }
  void write(std::span<const std::byte> bytes);
  void read_into(std::string& out, size_t count);

 private:
  std::byte* base_ = nullptr;
  hal::Box box_;
  uint64_t left_ = 0;
};

// These may throw, which ends the decoder's use.
class FrameHandler {
 public:
  virtual void on_frame(const Header& header, std::string_view body) = 0;
  // Where a Data frame's bytes go. It must stay valid until `on_data_end`.
  virtual Rows& on_data(Id id) = 0;
  virtual void on_data_end(Id id) = 0;

 protected:
  ~FrameHandler() = default;
};

// It holds no more memory than bytes have really arrived, whatever a header claims.
class FrameDecoder {
 public:
  FrameDecoder(FrameHandler& handler, uint64_t largest_frame);

  // Where the next bytes of the stream belong. For bulk data that is their final place.
  std::span<std::byte> room();
  // `count` bytes were put there. Throws Malformed.
  void received(size_t count);

 private:
  void begin_frame();
  void take_body(std::span<const std::byte> bytes);
  void end_frame();

  FrameHandler& handler_;
  const uint64_t largest_frame_;
  std::vector<std::byte> buffer_;
  Header header_;
  size_t header_bytes_ = 0;
  size_t body_left_ = 0;
  std::string body_;  // Of a frame that did not come in one piece.
  Rows* data_ = nullptr;
  bool is_direct_ = false;
};

// The frames that wait to be sent, in order.
class Outbox {
 public:
  struct Batch {
    std::span<const std::byte> head, body;
  };

  void set_largest_frame(uint64_t bytes) { largest_frame_ = bytes; }

  // Throws Error, and adds nothing, if the frame is too large.
  template <class Message>
  void put(Id id, const Message& message) {
    put(Message::kType, id, wire::encode(message));
  }
  void put(Type type, Id id, std::string_view body = {});
  // Returns true if the bytes were copied. If not, they are read later, and `sent` tells when that is over.
  bool put_data(Id id, Rows rows);

  bool empty() const { return items_.empty() && !is_sending_; }
  size_t copied_bytes() const { return copied_bytes_; }

  // What to send next, unless there is nothing, or the last batch is still on its way.
  std::optional<Batch> next();
  // The batch has gone. Returns the id whose data it finished, or 0.
  Id sent();

 private:
  // Whole frames, and then perhaps data.
  struct Item {
    std::string frames;
    Id id = 0;
    Rows rows;
  };

  std::string& tail();

  uint64_t largest_frame_ = Limits::kSmallestFrame;
  std::deque<Item> items_;
  size_t copied_bytes_ = 0;
  std::string head_;
  bool is_sending_ = false;
  Id finishing_ = 0;
};

}  // namespace fabricl::remote
