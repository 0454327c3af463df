// What dead processes leave in a DB: files that no commit took, and leases that nobody holds.
// One thread at a time, under the maintenance lock.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/storage.h"

namespace drumlin {

class Leftovers {
 public:
  // Looks, and changes nothing. Safe beside running writes.
  explicit Leftovers(const Storage& storage);

  // Files that the catalog does not list, and that Drumlin provably wrote: a dead write announced
  // them, their names have a WriteTag, or they are whole partition files that record their own
  // name.
  const std::vector<std::string>& orphans() const { return orphans_; }
  // Whatever else the store holds that the catalog does not list.
  const std::vector<std::string>& foreign() const { return foreign_; }

  // Comes after the orphans are gone, as a lease may be the only proof for one.
  void RemoveDeadLeases() const;

 private:
  std::map<std::string, size_t> dead_lease_bytes_;  // By path.
  std::vector<std::string> orphans_;
  std::vector<std::string> foreign_;
};

}  // namespace drumlin
