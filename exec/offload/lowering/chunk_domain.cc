#include "exec/offload/lowering/chunk_domain.h"

#include <algorithm>

#include "functions/evaluator.h"
#include "kernels/chunk_encoder.h"
#include "kernels/chunk_layout.h"

namespace drumlin::lowering {
namespace {

// So many values cost about as much as a batch's launch.
constexpr size_t kFewValues = 8192;

template <typename T>
void AppendBytes(const T& value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

}  // namespace

size_t AffordableDomain(const Chunk& chunk) { return std::max(kFewValues, chunk.rows()) + 1; }

std::shared_ptr<const Chunk> WithCodes(std::shared_ptr<const Chunk> chunk) {
  if (chunk->DomainSize() <= AffordableDomain(*chunk)) return chunk;
  if (chunk->rows() > kFewValues) return nullptr;
  return std::make_shared<Chunk>(chunk->type(),
                                 EncodeChunk(chunk->DecodeAll(), Encoding::kDictionary).bytes);
}

std::string DomainSignature(const Chunk& chunk) {
  const ChunkLayout layout = chunk.Layout();
  const bool is_listed =
      layout.encoding == Encoding::kDictionary || layout.encoding == Encoding::kConstant;
  std::string signature;
  AppendBytes(is_listed, signature);
  AppendBytes(layout.nulls, signature);
  AppendBytes(chunk.DomainSize(), signature);
  if (!is_listed) {
    AppendBytes(layout.base, signature);
    AppendBytes(layout.step, signature);
    AppendBytes(layout.divisor, signature);
    return signature;
  }
  const Column domain = chunk.Domain();
  VisitLane(chunk.type().lane(), [&]<typename T>(T) {
    for (const T value : std::span(domain.values<T>(), domain.size() - chunk.has_nulls())) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        AppendBytes(static_cast<uint32_t>(value.size()), signature);
        signature += value;
      } else {
        AppendBytes(value, signature);
      }
    }
  });
  return signature;
}

std::optional<Column> EvaluateByCode(const ExpressionPtr& function, size_t column,
                                     const Chunk& chunk) {
  Column domain = chunk.Domain();
  // The one code of a chunk of NULLs stands for a filler, on which the function might fail.
  if (chunk.Layout().nulls == NullRows::kAll) domain.SetNull(0);
  return TryEvaluateOver(function, column, domain);
}

}  // namespace drumlin::lowering
