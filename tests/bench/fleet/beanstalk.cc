#include "tests/bench/fleet/beanstalk.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <deque>
#include <thread>
#include <utility>

#include "proto/base/free_port.h"
#include "tests/bench/fleet/process.h"
#include "tests/support/scratch_folder.h"

namespace paddock::bench {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

constexpr std::size_t kJobBytes = 200;
constexpr std::size_t kResultBytes = 1000;

std::string Put(std::size_t bytes) {
  return fmt::format("put 0 0 600 {}\r\n{}\r\n", bytes, std::string(bytes, 'x'));
}

class Client {
 public:
  Client(asio::io_context& context, int port) : socket_(context) {
    const tcp::endpoint server(asio::ip::address_v4::loopback(), port);
    boost::system::error_code refused;
    for (int tries = 0; socket_.connect(server, refused) && tries < 500; ++tries) {
      socket_.close();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    socket_.set_option(tcp::no_delay(true));
  }

  // Waits for the one line of its answer.
  void Call(const std::string& command) {
    asio::write(socket_, asio::buffer(command));
    asio::read_until(socket_, asio::dynamic_buffer(received_), "\r\n");
    received_.clear();
  }

  void Work(int& done) {
    asio::write(socket_, asio::buffer(std::string("reserve\r\n")));
    ReadLine(done);
  }

 private:
  void ReadLine(int& done) {
    asio::async_read_until(socket_, asio::dynamic_buffer(received_), "\r\n",
                           [this, &done](boost::system::error_code error, std::size_t length) {
                             if (error) throw std::runtime_error("beanstalkd: " + error.message());
                             Take(received_.substr(0, length), done);
                             received_.erase(0, length);
                             ReadLine(done);
                           });
  }

  void Take(const std::string& line, int& done) {
    const std::vector<std::string> words = absl::StrSplit(line, ' ');
    if (words[0] == "RESERVED") {
      asio::write(socket_, asio::buffer(fmt::format("{}delete {}\r\nreserve\r\n", Put(kResultBytes),
                                                    words[1])));
    } else if (line == "DELETED\r\n") {
      ++done;
    } else if (words[0] != "INSERTED" && line[0] != 'x') {
      throw std::runtime_error("beanstalkd: " + line);
    }
  }

  tcp::socket socket_;
  std::string received_;
};

}  // namespace

Pace TimeBeanstalk(int workers, int jobs) {
  const ScratchFolder folder;
  const int port = FreeLoopbackPort();
  const Process server({"beanstalkd", "-l", "127.0.0.1", "-p", std::to_string(port), "-b",
                        folder.path(), "-f", "0"});
  asio::io_context context;
  std::deque<Client> clients;
  for (int worker = 0; worker < workers; ++worker) clients.emplace_back(context, port);
  for (int job = 0; job < jobs; ++job) clients[0].Call(Put(kJobBytes));
  for (Client& client : clients) client.Call("use results\r\n");

  const double cpu_before = server.CpuSeconds();
  const Clock::time_point start = Clock::now();
  int done = 0;
  for (Client& client : clients) client.Work(done);
  while (context.run_one() > 0) {
    if (done >= jobs) break;
  }
  return {.jobs_per_second = jobs / SecondsSince(start),
          .server_cpu_us_per_job = 1e6 * (server.CpuSeconds() - cpu_before) / jobs};
}

}  // namespace paddock::bench
