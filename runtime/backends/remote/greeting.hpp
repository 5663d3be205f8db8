// What two ends need before their first frame: an address, a token, and a version that both speak.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace fabricl::remote {

struct Address {
  std::string host;
  uint16_t port = 0;

  // HOST:PORT, with an IPv6 address in brackets. Throws Error.
  static Address parse(std::string_view text);
  std::string text() const;
};

struct Token {
  // Whoever records a handshake can try guesses at leisure, so a token that crosses a network is long.
  static constexpr size_t kShortestForNetwork = 16;

  std::string secret;

  // The file's text, without a byte-order mark or white space around it. None for an empty path. Throws
  // Error.
  static std::optional<Token> read(const std::filesystem::path& file);
};

// Whether `token` is good enough for an address that is not loopback.
bool protects_network(const std::optional<Token>& token);
// What to do if it is not.
inline constexpr std::string_view kTokenAdvice =
    "needs a token of at least 16 characters. Make one with `openssl rand -hex 32 > token`, and give that "
    "file to both ends with --token-file or FABRICL_TOKEN_FILE";

// The first bytes in each direction. Their layout is the same in every version.
struct Greeting {
  std::array<char, 8> magic{};
  uint16_t oldest_version = 0;
  uint16_t newest_version = 0;
  uint32_t flags = 0;

  static Greeting ours(bool has_token);
  // Throws Error if this end cannot talk to the one that sent `theirs`, which is "client" or "server".
  void check(const Greeting& theirs, std::string_view role) const;
};
static_assert(sizeof(Greeting) == 16);

}  // namespace fabricl::remote
