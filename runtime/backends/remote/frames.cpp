#include "remote/frames.hpp"

#include <algorithm>
#include <cstring>

namespace fabricl::remote {
namespace {

constexpr size_t kBufferBytes = size_t{64} << 10U;
// Below this, a copy costs less than a system call of its own.
constexpr size_t kSmallestDirect = size_t{16} << 10U;
constexpr size_t kLargestDirect = size_t{4} << 20U;
constexpr size_t kLargestPacked = size_t{256} << 10U;
// A sender that outruns the network then waits for its data, in place of piling up copies.
constexpr size_t kMostCopied = size_t{1} << 20U;

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void append_header(std::string& out, Type type, Id id, size_t size) {
  const Header header{static_cast<uint32_t>(size), type, id};
  out += as_text(std::as_bytes(std::span(&header, 1)));
}

}  // namespace

Rows::Rows(std::byte* base, const hal::Box& box)
    : base_(base), box_(box.is_contiguous() ? hal::Box::of(box.span()) : box), left_(box.bytes()) {}

std::span<std::byte> Rows::peek(uint64_t most) const {
  if (!base_ || left_ == 0) return {};
  const uint64_t done = box_.bytes() - left_;
  const uint64_t row = done / box_.extent[0];
  const uint64_t column = done % box_.extent[0];
  return {base_ + box_.row_start(row % box_.extent[1], row / box_.extent[1]) + column,
          static_cast<size_t>(std::min(most, box_.extent[0] - column))};
}

void Rows::write(std::span<const std::byte> bytes) {
  if (!base_) return skip(bytes.size());
  while (!bytes.empty()) {
    const std::span<std::byte> run = peek(bytes.size());
    std::memcpy(run.data(), bytes.data(), run.size());
    bytes = bytes.subspan(run.size());
    skip(run.size());
  }
}

void Rows::read_into(std::string& out, size_t count) {
  while (count > 0) {
    const std::span<std::byte> run = peek(count);
    out += as_text(run);
    count -= run.size();
    skip(run.size());
  }
}

FrameDecoder::FrameDecoder(FrameHandler& handler, uint64_t largest_frame)
    : handler_(handler), largest_frame_(largest_frame), buffer_(kBufferBytes) {}

std::span<std::byte> FrameDecoder::room() {
  const std::span<std::byte> run = data_ ? data_->peek(body_left_) : std::span<std::byte>();
  is_direct_ = run.size() >= kSmallestDirect;
  return is_direct_ ? run : buffer_;
}

void FrameDecoder::received(size_t count) {
  if (is_direct_) {
    data_->skip(count);
    body_left_ -= count;
    if (body_left_ == 0) end_frame();
    return;
  }
  for (std::span<const std::byte> rest(buffer_.data(), count); !rest.empty();) {
    if (header_bytes_ < sizeof header_) {
      const size_t part = std::min(rest.size(), sizeof header_ - header_bytes_);
      std::memcpy(reinterpret_cast<std::byte*>(&header_) + header_bytes_, rest.data(), part);
      header_bytes_ += part;
      rest = rest.subspan(part);
      if (header_bytes_ < sizeof header_) return;
      begin_frame();
    }
    const size_t part = std::min(rest.size(), body_left_);
    take_body(rest.first(part));
    rest = rest.subspan(part);
  }
}

void FrameDecoder::begin_frame() {
  if (header_.size > largest_frame_)
    throw Malformed("a frame has {} bytes, and the limit is {}", header_.size, largest_frame_);
  body_left_ = header_.size;
  if (header_.type != Type::Data) return;
  data_ = &handler_.on_data(header_.id);
  if (header_.size > data_->left())
    throw Malformed("{} bytes came for command {}, which lacks only {}", header_.size, header_.id,
                    data_->left());
}

void FrameDecoder::take_body(std::span<const std::byte> bytes) {
  body_left_ -= bytes.size();
  if (data_) {
    data_->write(bytes);
  } else if (bytes.size() == header_.size) {
    header_bytes_ = 0;
    return handler_.on_frame(header_, as_text(bytes));
  } else {
    body_ += as_text(bytes);
  }
  if (body_left_ == 0) end_frame();
}

void FrameDecoder::end_frame() {
  header_bytes_ = 0;
  if (std::exchange(data_, nullptr)) return handler_.on_data_end(header_.id);
  std::string body;
  body.swap(body_);
  handler_.on_frame(header_, body);
}

std::string& Outbox::tail() {
  if (items_.empty() || items_.back().id != 0) items_.emplace_back();
  return items_.back().frames;
}

void Outbox::put(Type type, Id id, std::string_view body) {
  if (body.size() > largest_frame_) {
    throw Error(
        "the message has {} bytes, and a frame may have {}; start the server with a larger --max-frame",
        body.size(), largest_frame_);
  }
  std::string& out = tail();
  append_header(out, type, id, body.size());
  out += body;
  copied_bytes_ += sizeof(Header) + body.size();
}

bool Outbox::put_data(Id id, Rows rows) {
  if (rows.left() == 0) return true;
  std::string& out = tail();
  if (rows.left() > kSmallestDirect || copied_bytes_ > kMostCopied) {
    items_.back().id = id;
    items_.back().rows = rows;
    return false;
  }
  const auto size = static_cast<size_t>(rows.left());
  append_header(out, Type::Data, id, size);
  rows.read_into(out, size);
  copied_bytes_ += sizeof(Header) + size;
  return true;
}

std::optional<Outbox::Batch> Outbox::next() {
  if (is_sending_ || items_.empty()) return std::nullopt;
  Item& item = items_.front();
  copied_bytes_ -= item.frames.size();
  head_ = std::exchange(item.frames, {});
  std::span<const std::byte> body = item.rows.peek(std::min<uint64_t>(kLargestDirect, largest_frame_));
  if (body.size() >= kSmallestDirect) {
    append_header(head_, Type::Data, item.id, body.size());
    item.rows.skip(body.size());
  } else if (!body.empty()) {
    const auto size = static_cast<size_t>(std::min<uint64_t>(item.rows.left(), kLargestPacked));
    append_header(head_, Type::Data, item.id, size);
    item.rows.read_into(head_, size);
    body = {};
  }
  if (item.rows.left() == 0) {
    finishing_ = item.id;
    items_.pop_front();
  }
  is_sending_ = true;
  return Batch{std::as_bytes(std::span(head_)), body};
}

Id Outbox::sent() {
  is_sending_ = false;
  return std::exchange(finishing_, 0);
}

}  // namespace fabricl::remote
