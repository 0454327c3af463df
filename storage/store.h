// Where partition files lie: a flat set of named, immutable objects. Safe from any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace drumlin {

// Errors name the object as Describe does. They are kCorruption where it is missing or too short,
// and otherwise kIo.
class Store {
 public:
  virtual ~Store() = default;

  // The object's path or URL, for messages.
  virtual std::string Describe(std::string_view name) const = 0;

  // Whether each call costs a round trip. Reads are then merged, made from many threads at once,
  // and kept on local disk. It is asked often, so it must be cheap.
  virtual bool IsRemote() const { return false; }

  virtual uint64_t Size(std::string_view name) const = 0;
  // Fills all of `out`.
  virtual void Read(std::string_view name, uint64_t offset, std::span<uint8_t> out) const = 0;
  virtual std::vector<std::string> List() const = 0;

  // Makes a new object of `parts`, end to end. It can be read at once, but is durable only after
  // Sync. A failure may leave a part of it.
  virtual void Write(std::string_view name, std::span<const std::span<const uint8_t>> parts) = 0;
  // Returns once these objects, and their names, would survive a loss of power.
  virtual void Sync(std::span<const std::string> names) = 0;
  // Does nothing if there is no such object.
  virtual void Remove(std::string_view name) = 0;
};

// One file for each object. Touches nothing until it is used, and never creates `folder`.
std::shared_ptr<Store> OpenFolderStore(std::string folder);

}  // namespace drumlin
