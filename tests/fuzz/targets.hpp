// What is fuzzed. Each returns whether the input was taken, and ends the process if it breaks a promise.
#pragma once

#include <string_view>

namespace fabricl::test {

// All that a client sends: the frame decoder, the records, and the server's checks before its device.
bool fuzz_server(std::string_view input);
// All that a server sends, to a client that opens its devices and then reads a buffer.
bool fuzz_client(std::string_view input);
// A manifest's expression: parsed, evaluated, and compared with itself in parentheses.
bool fuzz_expression(std::string_view input);

}  // namespace fabricl::test
