#include "kernels/codecs/codec.h"

#include <numeric>

namespace drumlin {

void Decoder::ValuesBelow(size_t count, Column& out) const {
  std::vector<uint64_t> codes(count);
  std::iota(codes.begin(), codes.end(), 0);
  ValuesOf(codes, out);
}

bool Decoder::BlockBounds(Column& min, Column& max) const {
  if (codes() == nullptr) return false;
  std::vector<uint64_t> lows(min.size());
  std::vector<uint64_t> highs(min.size());
  for (size_t block = 0; block < min.size(); ++block) {
    const CodeRange range = codes()->Bounds(block);
    lows[block] = range.low;
    highs[block] = range.high;
  }
  ValuesOf(lows, min);
  ValuesOf(highs, max);
  return true;
}

const Codec* FindCodec(Encoding encoding) {
  if (encoding == Encoding::kRunLength) encoding = Encoding::kFrameOfReference;
  for (const Codec& codec : kCodecs) {
    if (codec.encoding == encoding) return &codec;
  }
  return nullptr;
}

}  // namespace drumlin
