#include "io/stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coretriage/error.h"
#include "io/descriptor.h"
#include "io/spool.h"

namespace coretriage::io {
namespace {

Blob drain(int fd) {
  struct stat status {};
  if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 && lseek(fd, 0, SEEK_CUR) == 0) {
    return Blob::map(fd);
  }
  Spool spool;
  for (std::size_t count = 1; count > 0; spool.advance(count)) {
    count = read_fully(fd, {reinterpret_cast<char*>(spool.room().data()), spool.room().size()});
  }
  return spool.finish();
}

}  // namespace

Blob read_stream(const std::string& path) {
  if (path == "-") return drain(STDIN_FILENO);
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw_errno("");
  if (!S_ISFIFO(status.st_mode)) throw Error("a device or a socket, not a file");
  // Opened without waiting, a FIFO that nobody writes to reads as empty instead of blocking for ever.
  const Descriptor fifo(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!fifo || fcntl(fifo.get(), F_SETFL, 0) != 0) throw_errno("");
  return drain(fifo.get());
}

}  // namespace coretriage::io
