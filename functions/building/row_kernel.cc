#include "functions/building/row_kernel.h"

#include "core/error.h"
#include "core/limits.h"

namespace drumlin {

size_t CheckedSize(std::string_view function, Int128 bytes) {
  if (bytes > Int128{kMaxValueBytes}) {
    Fail(ErrorKind::kData, "{} would make a value that is too long: the limit is {}", function,
         BytesLimitText(kMaxValueBytes));
  }
  return bytes < 0 ? 0 : static_cast<size_t>(bytes);
}

void CopyRows(const Vector& from, const Mask& rows, Column& result) {
  const Mask present = RowsNotNull(from, rows);
  VisitLane(from.lane, [&]<typename T>(T) {
    const T* in = from.As<T>();
    T* out = result.values<T>();
    present.ForEach([&](size_t row) { out[row] = in[row]; });
  });
  (rows - present).ForEach([&](size_t row) { result.SetNull(row); });
}

}  // namespace drumlin
