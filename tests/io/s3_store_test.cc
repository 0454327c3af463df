#include "io/s3/s3_store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <random>

#include "core/error.h"
#include "io/s3/s3_shutdown.h"
#include "tests/environment/s3.h"

namespace drumlin {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Property;
using ::testing::Throws;

auto ThrowsCorruption(const std::string& text) {
  return Throws<Error>(AllOf(Property(&Error::kind, ErrorKind::kCorruption),
                             Property(&Error::what, HasSubstr(text))));
}

class S3Library : public testing::Environment {
  void TearDown() override { ShutDownS3(); }
};
[[maybe_unused]] const auto* const kLibrary = testing::AddGlobalTestEnvironment(new S3Library);

class S3StoreTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::optional<std::string> prefix = NewTestS3Prefix();
    if (!prefix) GTEST_SKIP() << kNoS3Server;
    store_ = OpenS3Store(S3Url::Parse(*prefix));
    std::mt19937 random(1);
    for (uint8_t& byte : bytes_) byte = static_cast<uint8_t>(random());
    const std::span<const uint8_t> all = bytes_;
    const std::span<const uint8_t> parts[] = {all.first(7), {}, all.subspan(7)};
    store_->Write("a", parts);
  }

  std::vector<uint8_t> Read(std::string_view name, size_t offset, size_t size) const {
    std::vector<uint8_t> out(size);
    store_->Read(name, offset, out);
    return out;
  }

  std::vector<uint8_t> bytes_ = std::vector<uint8_t>(50'000);
  std::shared_ptr<Store> store_;
};

TEST(S3UrlTest, SplitsBucketAndKey) {
  EXPECT_EQ(S3Url::Parse("S3://lake/a%20b/c//").Child("d").ToString(), "s3://lake/a%20b/c/d");
  EXPECT_EQ(S3Url::Parse("s3://lake/").Child("d").key, "d");
  EXPECT_EQ(S3Url::Parse("s3://lake").Path(), "lake");
}

TEST_F(S3StoreTest, ReadsAnyRangeFromManyThreads) {
  const auto read_some = [this](unsigned seed) {
    std::mt19937 random(seed);
    for (const size_t size : {0, 1, 8, 4095, 4096, 20'000}) {
      for (const size_t offset : {random() % (bytes_.size() - size), bytes_.size() - size}) {
        EXPECT_TRUE(
            std::ranges::equal(Read("a", offset, size), std::span(bytes_).subspan(offset, size)));
      }
    }
  };
  std::vector<std::future<void>> readers(8);
  unsigned seed = 0;
  for (auto& reader : readers) reader = std::async(std::launch::async, read_some, ++seed);
  for (auto& reader : readers) reader.get();
}

TEST_F(S3StoreTest, AReadPastTheEndIsCorruption) {
  for (const size_t size : {2, 16, 10'000}) {
    for (const size_t offset : {bytes_.size() - size + 1, bytes_.size(), 2 * bytes_.size()}) {
      EXPECT_THAT([&] { Read("a", offset, size); }, ThrowsCorruption("ends before byte"));
    }
  }
}

TEST_F(S3StoreTest, ARemovedObjectIsMissing) {
  EXPECT_THAT(store_->List(), ElementsAre("a"));
  EXPECT_EQ(store_->Size("a"), bytes_.size());
  store_->Remove("a");
  store_->Remove("a");
  EXPECT_THAT(store_->List(), ElementsAre());
  EXPECT_THAT([&] { store_->Size("a"); }, ThrowsCorruption("/a is missing"));
  for (const size_t size : {1, 10'000}) {
    EXPECT_THAT([&] { Read("a", 0, size); }, ThrowsCorruption("/a is missing"));
  }
}

}  // namespace
}  // namespace drumlin
