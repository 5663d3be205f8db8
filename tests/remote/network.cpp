#include "network.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <utility>

namespace fabricl::test {
namespace {

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(std::string("cannot ") + what);
}

sockaddr_in loopback(uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

}  // namespace

ServerProcess::ServerProcess(std::vector<std::string> options) {
  options.insert(options.begin(), {FABRICL_COMMAND, "serve", "--listen", "127.0.0.1:0"});
  std::vector<char*> words;
  for (std::string& option : options) words.push_back(option.data());
  words.push_back(nullptr);
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "make a pipe");
  id_ = fork();
  require(id_ >= 0, "fork");
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    execv(words[0], words.data());
    _exit(1);
  }
  close(ends[1]);
  std::string line;
  for (char letter = 0; read(ends[0], &letter, 1) == 1 && letter != '\n';) line += letter;
  close(ends[0]);
  require(!line.empty(), "start the server");
  port_ = static_cast<uint16_t>(std::stoi(line.substr(line.rfind(':') + 1)));
}

ServerProcess::~ServerProcess() {
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void ServerProcess::signal(int number) const {
  kill(id_, number);
  if (number == SIGSTOP) waitpid(id_, nullptr, WUNTRACED);
}

std::string entry_of(uint16_t port) { return "remote:127.0.0.1:" + std::to_string(port); }

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  const int on = 1;
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Socket::Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Socket Socket::listening() {
  Socket made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(0);
  require(bind(made.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
              listen(made.descriptor_, 1) == 0,
          "listen");
  return made;
}

Socket Socket::connected_to(uint16_t port) {
  Socket made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(port);
  require(connect(made.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "connect");
  return made;
}

uint16_t Socket::port() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

Socket Socket::accept() const { return Socket(accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC)); }

bool Socket::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count <= 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool Socket::receive_all(char* into, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count = recv(descriptor_, into + done, size - done, 0);
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

std::string Socket::receive_some() const {
  std::array<char, 65536> bytes;
  return {bytes.data(),
          static_cast<size_t>(std::max<ssize_t>(recv(descriptor_, bytes.data(), bytes.size(), 0), 0))};
}

void Socket::shut_down() const { shutdown(descriptor_, SHUT_RDWR); }

Relay::Relay(uint16_t server_port) : server_(Socket::connected_to(server_port)) {
  thread_ = std::thread([this] {
    const Socket client = listener_.accept();
    const std::jthread first([&] { take(client, requests_); });
    const std::jthread second([&] { give(server_, requests_); });
    const std::jthread third([&] { take(server_, answers_); });
    give(client, answers_);
  });
}

Relay::~Relay() {
  hold_answers(false);
  listener_.shut_down();
  server_.shut_down();
  thread_.join();
}

// An empty packet is the end.
void Relay::take(const Socket& from, Direction& direction) {
  for (bool has_ended = false; !has_ended;) {
    std::string packet = from.receive_some();
    has_ended = packet.empty();
    const std::lock_guard lock(mutex_);
    if (!has_ended && std::exchange(direction.damages_next, false)) packet.back() ^= 1;
    direction.record += packet;
    direction.packets.emplace_back(std::chrono::steady_clock::now() + delay_, std::move(packet));
    changed_.notify_all();
  }
}

void Relay::give(const Socket& to, Direction& direction) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !direction.packets.empty() && !direction.is_held; });
    const auto [due, packet] = std::move(direction.packets.front());
    direction.packets.pop_front();
    lock.unlock();
    std::this_thread::sleep_until(due);
    if (packet.empty() || !to.send(packet)) return to.shut_down();
  }
}

void Relay::set_round_trip(std::chrono::microseconds time) {
  const std::lock_guard lock(mutex_);
  delay_ = time / 2;
}

void Relay::hold_answers(bool hold) {
  const std::lock_guard lock(mutex_);
  answers_.is_held = hold;
  changed_.notify_all();
}

void Relay::damage_next_request() {
  const std::lock_guard lock(mutex_);
  requests_.damages_next = true;
}

std::string Relay::requests() {
  const std::lock_guard lock(mutex_);
  return requests_.record;
}

std::string Relay::answers() {
  const std::lock_guard lock(mutex_);
  return answers_.record;
}

}  // namespace fabricl::test
