#include "storage/posix_file.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace drumlin {
namespace {

TEST(PosixFileTest, ALockEndsWhenTheParentClosesItAndNotWhenAChildDoes) {
  const std::string path = testing::TempDir() + "drumlin-lock-" + std::to_string(getpid());
  std::optional file = PosixFile::Open(path, O_WRONLY | O_CREAT);
  PosixFile other = PosixFile::Open(path, O_RDONLY);
  RemoveFile(path);
  file->Lock();

  const pid_t closer = fork();
  if (closer == 0) {
    file.reset();
    _exit(0);
  }
  ASSERT_EQ(waitpid(closer, nullptr, 0), closer);
  EXPECT_TRUE(other.IsLockedElsewhere());

  const pid_t holder = fork();
  if (holder == 0) _exit(pause());
  ASSERT_GT(holder, 0);
  file.reset();
  EXPECT_FALSE(other.IsLockedElsewhere());
  kill(holder, SIGKILL);
  waitpid(holder, nullptr, 0);
}

}  // namespace
}  // namespace drumlin
