// The objects directly under one prefix of a bucket, as a Store.
#pragma once

#include <memory>

#include "io/s3/s3_url.h"
#include "storage/store.h"

namespace drumlin {

// A bucket's client, which the stores of its prefixes share. It starts on first use.
class S3Client;
std::shared_ptr<S3Client> NewS3Client();

// Touches nothing until it is used. A read is one request. An object is durable once Write returns,
// and is there whole or not at all. All stores of `client` must lie in one bucket.
std::shared_ptr<Store> OpenS3Store(S3Url prefix, std::shared_ptr<S3Client> client = NewS3Client());

}  // namespace drumlin
