// Values as they are. Numbers also keep each block's bounds.
#include <algorithm>

#include "kernels/codecs/codec.h"
#include "kernels/codecs/value_list.h"
#include "kernels/simd/search.h"

namespace drumlin {
namespace {

// The least and the greatest value of each block, in turn. Zeros for a block of NULLs.
Column FindBounds(const Column& column) {
  Column bounds(column.type(), 2 * BlockCount(column.size()));
  VisitLane(column.type().lane(), [&]<typename T>(T) {
    const T* values = column.values<T>();
    T* out = bounds.values<T>();
    for (size_t first = 0; first < column.size(); first += kBlockRows) {
      T min{};
      T max{};
      bool seen = false;
      ForEachValue(column, first, std::min(first + kBlockRows, column.size()), [&](size_t row) {
        if (!seen || Compare(values[row], min) < 0) min = values[row];
        if (!seen || Compare(values[row], max) > 0) max = values[row];
        seen = true;
      });
      *out++ = min;
      *out++ = max;
    }
  });
  return bounds;
}

class PlainNumbers final : public Decoder {
 public:
  PlainNumbers(SectionReader& in, Type type, size_t rows)
      : lane_(type.lane()), bounds_(in, type, 2 * BlockCount(rows)), values_(in, type, rows) {}

  Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const override {
    Vector whole{.data = values_.InPlace(block * kBlockRows), .lane = lane_};
    // Kernels would read past the end of a last, short block.
    if (whole.data == nullptr || selection.block_rows() < kBlockRows) {
      whole.data = out.values(lane_);
      values_.Read(block * kBlockRows, selection.block_rows(), out.values(lane_));
    }
    if (lane_ == Lane::kInt64) {
      bounds_.Read(2 * block, 1, &whole.min);
      bounds_.Read(2 * block + 1, 1, &whole.max);
    }
    return selection.Apply(whole, out);
  }

  Vector Pick(std::span<const uint32_t> rows, VectorBuffer& out) const override {
    values_.Pick(rows, out.values(lane_));
    Vector picked{.data = out.values(lane_), .lane = lane_};
    if (lane_ != Lane::kInt64) return picked;
    const auto [min, max] = std::ranges::minmax(std::span(picked.As<int64_t>(), rows.size()));
    return {picked.data, nullptr, lane_, min, max};
  }

  bool BlockBounds(Column& min, Column& max) const override {
    for (size_t block = 0; block < min.size(); ++block) {
      bounds_.Read(2 * block, 1, min.values<char>() + block * BytesPerValue(lane_));
      bounds_.Read(2 * block + 1, 1, max.values<char>() + block * BytesPerValue(lane_));
    }
    return true;
  }

  void Locate(const uint8_t* chunk, ChunkLayout& layout) const override {
    layout.values_at = OffsetIn(chunk, values_.data());
    layout.value_bounds_at = OffsetIn(chunk, bounds_.data());
  }

 private:
  Lane lane_;
  ValueList bounds_;
  ValueList values_;
};

Vector ViewText(const TextBlock& text, const Selection& selection, VectorBuffer& out) {
  auto* views = out.values<std::string_view>();
  const auto view = [&text](size_t row) {
    return std::string_view(text.bytes + text.offsets[row],
                            text.offsets[row + 1] - text.offsets[row]);
  };
  if (selection.compacted()) {
    std::string_view* next = views;
    for (const uint16_t row : selection.positions()) *next++ = view(row);
  } else {
    for (size_t row = 0; row < text.rows; ++row) views[row] = view(row);
  }
  return {.data = views, .lane = Lane::kString};
}

class PlainText final : public Decoder {
 public:
  PlainText(SectionReader& in, Type type, size_t rows) : values_(in, type, rows) {}

  Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const override {
    return ViewText(values_.Text(block), selection, out);
  }

  Vector Pick(std::span<const uint32_t> rows, VectorBuffer& out) const override {
    values_.Pick(rows, out.values<std::string_view>());
    return {.data = out.values<std::string_view>(), .lane = Lane::kString};
  }

  std::unique_ptr<BlockSearch> Search(std::span<const std::string> pieces) const override {
    return values_.Search(pieces);
  }

 private:
  ValueList values_;
};

}  // namespace

std::optional<Proposal> ProposePlain(const EncodeRequest& request) {
  const Column& column = request.column;
  const size_t bytes = ValueListBytes(column);
  if (!request.IsBeatenBy(bytes, 0)) return std::nullopt;
  return Proposal{Encoding::kPlain, bytes, [&column](SectionWriter& out) {
                    if (!column.type().IsString()) WriteValueList(FindBounds(column), out);
                    WriteValueList(column, out);
                  }};
}

std::unique_ptr<Decoder> OpenPlain(SectionReader& in, Type type, size_t rows) {
  if (type.IsString()) return std::make_unique<PlainText>(in, type, rows);
  return std::make_unique<PlainNumbers>(in, type, rows);
}

}  // namespace drumlin
