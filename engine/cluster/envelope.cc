#include "engine/cluster/envelope.h"

#include "drumlin/database.h"
#include "engine/cluster/row_codec.h"
#include "storage/encryption/cipher.h"
#include "storage/partition/frame.h"

namespace drumlin {
namespace {

constexpr std::string_view kTaskMagic = "DRMLTASK";
constexpr std::string_view kPartMagic = "DRMLPART";
constexpr std::string_view kKeyPurpose = "job key";
constexpr std::string_view kTaskPurpose = "task";
constexpr std::string_view kPartPurpose = "part of a task";
// Far beyond any exchange, and few enough to allocate.
constexpr size_t kMaxParts = size_t{1} << 16;

constexpr std::string_view kMalformed = "a task of the cluster, or a part of one, is malformed: ";

// `head` is in the clear. A checksum of all ends the message.
std::string Enclose(const Buffer& head, const std::optional<SecretKey>& key,
                    std::string_view purpose, Buffer content) {
  if (key) content = Seal(*key, purpose, content.bytes());
  std::string message;
  message.reserve(head.size() + content.size() + sizeof(uint64_t));
  message.append(AsText(head.bytes())).append(AsText(content.bytes()));
  const uint64_t checksum = Checksum(AsBytes(message));
  return message.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

// Gives all but the checksum.
WireReader Checked(std::string_view message, std::string_view magic) {
  RequireWellFormed(message.starts_with(magic) && message.size() >= magic.size() + sizeof(uint64_t),
                    "it does not begin as one does");
  const auto bytes = AsBytes(message).first(message.size() - sizeof(uint64_t));
  const auto checksum = WireReader(AsBytes(message).last(sizeof(uint64_t))).Fixed<uint64_t>();
  RequireWellFormed(Checksum(bytes) == checksum, "it fails its checksum");
  return WireReader(bytes.subspan(magic.size()));
}

Buffer ContentOf(const WireReader& in, const std::optional<SecretKey>& key,
                 std::string_view purpose) {
  if (!key) return Buffer::CopyOf(in.rest());
  std::optional<Buffer> content = Unseal(*key, purpose, in.rest());
  if (!content) FailMalformedTask("it was not sealed under its job's key");
  return *std::move(content);
}

void CheckVersions(uint32_t format, std::string_view library) {
  if (format == kTaskFormatVersion && library == LibraryVersion()) return;
  Fail(ErrorKind::kUnsupported,
       "the client has Drumlin {} (task format {}), and this worker has {} (task format {}); "
       "install the same version on both",
       library, format, LibraryVersion(), kTaskFormatVersion);
}

void PutReceipt(const TaskReceipt& receipt, Buffer& out) {
  PutVarint(receipt.number, out);
  PutText(receipt.worker, out);
  PutFlag(receipt.stolen, out);
  PutVarint(receipt.spilled_bytes, out);
  PutVarint(receipt.counts.bytes_scanned, out);
  PutVarint(receipt.counts.bytes_from_cache, out);
  PutText(receipt.counts.details, out);
}

TaskReceipt ReadReceipt(WireReader& in) {
  return {in.Varint(),
          ReadText(in),
          ReadFlag(in),
          in.Varint(),
          {in.Varint(), in.Varint(), ReadText(in)}};
}

}  // namespace

void FailMalformedTask(std::string_view what) {
  if (what.starts_with(kMalformed)) what.remove_prefix(kMalformed.size());
  // A WireReader speaks of the footer that it was made for.
  if (what.find("its footer") != std::string_view::npos) what = "one of its fields is cut or wrong";
  Fail(ErrorKind::kCorruption, "{}{}", kMalformed, what);
}

Channel::Channel(std::string its_store, const RootKey* root) : store(std::move(its_store)) {
  if (root == nullptr) return;
  key = SecretKey::Random();
  root_fingerprint = root->key.Fingerprint();
  wrapped_key = Seal(root->key, kKeyPurpose, key->bytes());
}

std::string WrapTask(const Channel& channel, const TaskHeader& header,
                     std::span<const uint8_t> body) {
  Invariant(header.parts >= 1 && header.parts <= kMaxParts, "a task has some parts, but few");
  Buffer head = Buffer::CopyOf(AsBytes(kTaskMagic));
  PutFixed(kTaskFormatVersion, head);
  PutText(LibraryVersion(), head);
  PutText(channel.root_fingerprint, head);
  PutText(AsText(channel.wrapped_key.bytes()), head);
  Buffer content;
  PutFixed(header.kind, content);
  PutVarint(header.number, content);
  PutVarint(header.parts, content);
  PutText(header.preferred_worker, content);
  PutText(channel.store, content);
  content.Append(body.data(), body.size());
  return Enclose(head, channel.key, kTaskPurpose, std::move(content));
}

OpenedTask OpenTask(std::string_view work, const RootKeyFinder& find_root_key) {
  return ReadingTask([&] {
    WireReader head = Checked(work, kTaskMagic);
    const auto format = head.Fixed<uint32_t>();
    CheckVersions(format, ReadText(head));
    OpenedTask task;
    const std::string fingerprint = ReadText(head);
    const std::span<const uint8_t> wrapped_key = head.Counted();
    if (!fingerprint.empty()) {
      task.key = UnsealKey(find_root_key(fingerprint), kKeyPurpose, wrapped_key);
      RequireWellFormed(task.key.has_value(), "its key was not wrapped by the root key");
    }
    task.bytes = ContentOf(head, task.key, kTaskPurpose);
    WireReader in(task.bytes.bytes());
    task.header = {in.Fixed<TaskKind>(), in.Varint(), ReadIndex(in, kMaxParts + 1), ReadText(in)};
    RequireWellFormed(task.header.parts > 0, "it asks for no part");
    task.store = ReadText(in);
    task.body = in.rest();
    return task;
  });
}

// The receipts follow the payload, and their place ends the content, so that no payload is moved.
std::string WrapPart(const std::optional<SecretKey>& key, std::span<const TaskReceipt> receipts,
                     Buffer payload) {
  const uint64_t payload_bytes = payload.size();
  PutVarint(receipts.size(), payload);
  for (const TaskReceipt& receipt : receipts) PutReceipt(receipt, payload);
  PutFixed(payload_bytes, payload);
  return Enclose(Buffer::CopyOf(AsBytes(kPartMagic)), key, kPartPurpose, std::move(payload));
}

OpenedPart OpenPart(const std::optional<SecretKey>& key, std::string_view part) {
  return ReadingTask([&] {
    OpenedPart opened{.payload = ContentOf(Checked(part, kPartMagic), key, kPartPurpose)};
    const std::span<const uint8_t> content = opened.payload.bytes();
    RequireWellFormed(content.size() >= sizeof(uint64_t), "it is cut short");
    const auto payload_bytes = WireReader(content.last(sizeof(uint64_t))).Fixed<uint64_t>();
    WireReader in(content.first(content.size() - sizeof(uint64_t)));
    in.Bytes(payload_bytes);
    opened.receipts.resize(ReadCount(in));
    for (TaskReceipt& receipt : opened.receipts) receipt = ReadReceipt(in);
    opened.payload.Resize(payload_bytes);
    return opened;
  });
}

}  // namespace drumlin
