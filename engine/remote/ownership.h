// Which DB folder may write and delete under a prefix. Safe from any thread, and beside other
// machines, on a store that lists an object as soon as it is written.
//
// Objects in owners/ are named GENERATION-ID.claim or .owner, so they sort by rank, and the highest
// .owner holds the prefix. The store has no conditional put, so a contender
//
//   1. writes a claim above all that it sees, and goes on only if no other owner has come;
//   2. writes its .owner, and has won only if no higher claim has come.
//
// Of two contenders, either the higher sees the lower's .owner in step 1, or the lower sees the
// higher's claim in step 2. A loser withdraws. A claim that a crash leaves is simply outranked.
#pragma once

#include <optional>
#include <string>

#include "storage/store.h"

namespace drumlin {

struct Owner {
  // For the folder whose catalog is, or will be renamed from, `catalog_path`.
  static Owner ForFolder(const std::string& folder, const std::string& catalog_path,
                         std::string database_id);

  std::string database_id;  // The same in every copy and snapshot of the catalog.
  std::string folder_identity;
  // Where the folder was when it took the prefix, for messages.
  std::string host;
  std::string path;
};

// Survives a rename within a file system, and no kind of copy.
std::string FolderIdentity(const std::string& folder, const std::string& catalog_path);

// The name of the owner's record, or "" where there is none. One request.
std::string CurrentOwnerName(const Store& owners);
Owner ReadOwner(const Store& owners, const std::string& name);
// It rises with each change of owner.
uint64_t GenerationOf(const std::string& owner_name);

// Makes `owner` follow the one named `previous`, and gives the name of its record. Empty if another
// has followed that one first. Removing the record gives the prefix back.
std::optional<std::string> TakeOwnership(Store& owners, const std::string& previous,
                                         const Owner& owner);

}  // namespace drumlin
