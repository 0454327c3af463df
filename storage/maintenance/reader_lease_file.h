// Reader leases on disk. Each open DB that reads has one locked file, leases/ID.reader, of 24-byte
// slots: a table's id, or 0 in a free slot, a version and a file generation. Safe from any thread.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "storage/reader_leases.h"

namespace drumlin {

// Touches nothing until the first lease.
std::shared_ptr<ReaderLeases> OpenReaderLeases(const std::string& db_folder);

// The versions that living processes read, by table id.
using LeasedVersions = std::map<int64_t, std::set<int64_t>>;
LeasedVersions ReadLeasedVersions(const std::string& leases_folder);
// INT64_MAX if nothing is being read.
int64_t OldestLeasedGeneration(const std::string& leases_folder);

}  // namespace drumlin
