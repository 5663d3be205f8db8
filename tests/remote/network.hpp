// For tests and benchmarks: a server in a process of its own, plain sockets, and a network in between.
// All of it is on loopback.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace fabricl::test {

// `fabricl serve` on a free port. It ends with this object, or with this process.
class ServerProcess {
 public:
  explicit ServerProcess(std::vector<std::string> options);
  ~ServerProcess();
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  uint16_t port() const { return port_; }
  // After SIGSTOP, it returns only once the server stands still.
  void signal(int number) const;

 private:
  pid_t id_ = 0;
  uint16_t port_ = 0;
};

std::string entry_of(uint16_t port);

// A blocking TCP socket.
class Socket {
 public:
  static Socket listening();
  static Socket connected_to(uint16_t port);
  Socket(Socket&& other) noexcept;
  ~Socket();

  uint16_t port() const;
  Socket accept() const;
  // These return false, or nothing, once the connection has ended.
  bool send(std::string_view bytes) const;
  bool receive_all(char* into, size_t size) const;
  std::string receive_some() const;
  void shut_down() const;

 private:
  explicit Socket(int descriptor);
  int descriptor_;
};

// Passes one connection on to a server.
class Relay {
 public:
  explicit Relay(uint16_t server_port);
  ~Relay();

  uint16_t port() const { return listener_.port(); }
  // Each direction adds half.
  void set_round_trip(std::chrono::microseconds time);
  // Keeps back, or lets go, all that the server sends.
  void hold_answers(bool hold);
  // Changes a bit in the next bytes that the client sends.
  void damage_next_request();
  // All that has passed.
  std::string requests();
  std::string answers();

 private:
  struct Direction {
    std::deque<std::pair<std::chrono::steady_clock::time_point, std::string>> packets;
    std::string record;
    bool is_held = false;
    bool damages_next = false;
  };

  void take(const Socket& from, Direction& direction);
  void give(const Socket& to, Direction& direction);

  const Socket listener_ = Socket::listening();
  const Socket server_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::chrono::microseconds delay_{0};
  Direction requests_, answers_;
  std::thread thread_;
};

}  // namespace fabricl::test
