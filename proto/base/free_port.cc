#include "proto/base/free_port.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "proto/base/descriptor.h"
#include "proto/base/error.h"

namespace paddock {

std::uint16_t FreeLoopbackPort() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0) {
    ThrowSystemError("find a free port");
  }
  return ntohs(address.sin_port);
}

}  // namespace paddock
