// Messages over a stream socket, sent and received without ever blocking. A message is a list of
// byte strings. One thread at a time, but for Wait.
//
//   "DCL", the version as one byte, u32 pieces, a u64 size for each, their bytes; little-endian
#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace drumlin::cluster_link {

using Message = std::vector<std::string>;

class Channel {
 public:
  explicit Channel(int socket);  // It keeps a duplicate.
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // What the socket does not take now goes out in later calls of Flush.
  void Send(Message message);
  void Flush();
  bool has_unsent() const { return !unsent_.empty(); }

  // Nothing until a whole message has come. Throws kIo once the other end has closed.
  std::optional<Message> Receive();

  // Until there may be something to receive, or room to send.
  void Wait(bool to_send, std::chrono::milliseconds most) const;

 private:
  // Whether `received_` has grown to that size.
  bool ReceiveUpTo(size_t bytes);

  int socket_;
  std::deque<std::string> unsent_;
  size_t sent_of_first_ = 0;
  std::string received_;  // Of the message that is coming in.
};

}  // namespace drumlin::cluster_link
