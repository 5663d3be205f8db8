// Little-endian words, counted strings and counted lists. One description of a type serves both directions.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "binary/program.hpp"
#include "support/error.hpp"

namespace fabricl::binary {

class Writer {
 public:
  template <class T>
  void word(const T& value) {
    const auto bits = static_cast<uint32_t>(value);
    append(std::as_bytes(std::span(&bits, 1)));
  }
  // An enumeration or a bool, whose last value is `last`.
  template <class T>
  void choice(const T& value, T /*last*/) {
    word(value);
  }
  template <class T>
  void bytes(const T& value) {
    word(value.size());
    append(std::as_bytes(std::span(value)));
  }
  template <class T, class Each>
  void list(const std::vector<T>& items, Each each) {
    word(items.size());
    for (const T& item : items) each(item);
  }
  void append(std::span<const std::byte> more) { written.insert(written.end(), more.begin(), more.end()); }

  Bytes written;
};

// Throws Error at the end of the bytes, so a wrong count costs no more memory than the bytes justify.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  uint32_t word() {
    uint32_t bits = 0;
    std::memcpy(&bits, take(sizeof bits).data(), sizeof bits);
    return bits;
  }
  template <class T>
  void word(T& value) {
    value = word();
  }
  template <class T>
  void choice(T& value, T last) {
    const uint32_t bits = word();
    if (bits > static_cast<uint32_t>(last)) throw Error("it holds an unknown code");
    value = static_cast<T>(bits);
  }
  template <class T>
  void bytes(T& value) {
    const std::span<const std::byte> taken = take(word());
    const auto* first = reinterpret_cast<const typename T::value_type*>(taken.data());
    value.assign(first, first + taken.size());
  }
  template <class T, class Each>
  void list(std::vector<T>& items, Each each) {
    for (uint32_t count = word(); count > 0; --count) each(items.emplace_back());
  }
  std::span<const std::byte> take(size_t count) {
    if (count > rest_.size()) throw Error("it ends too soon");
    const std::span<const std::byte> taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  bool at_end() const { return rest_.empty(); }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace fabricl::binary
