#pragma once

#include <cstdint>
#include <utility>

#include <wick/runtime/cpu/matrix.hpp>
#include <wick/runtime/cpu/parallel.hpp>
#include <wick/runtime/cpu/vector.hpp>

namespace wick::rt {

/// Transposes each square of `Span` lanes a side, taking squares of `Unit` as its elements. Each round moves one bit of
/// the lane index to the row index.
template <class T, int Unit, int Span>
[[gnu::always_inline]] inline void transposeUnits(Vector<T>* rows) {
#pragma GCC unroll 2
  for (int size = Unit; size < Span; size *= 2) {
    Vector<T> next[lanes<T>];
#pragma GCC unroll 16
    for (int i = 0; i < lanes<T>; ++i) {
      const Vector<T>* pair = rows + i / Span * Span + i / Unit * 2 * Unit % Span + i % Unit;
      next[i] = i % Span < Span / 2 ? alternateLanes<0, Unit, Span>(pair[0], pair[Unit])
                                    : alternateLanes<1, Unit, Span>(pair[0], pair[Unit]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < lanes<T>; ++i) rows[i] = next[i];
  }
}

/// Transposes a square of one vector a side, in registers. Shuffles within 16 bytes, and of whole 16, are the quickest.
template <class T>
void transposeSquare(const T* from, int64_t fromStride, T* to, int64_t toStride) {
  Vector<T> rows[lanes<T>];
#pragma GCC unroll 16
  for (int i = 0; i < lanes<T>; ++i) rows[i] = loadVector(from + i * fromStride);
  transposeUnits<T, 1, 16 / sizeof(T)>(rows);
  transposeUnits<T, 16 / sizeof(T), lanes<T>>(rows);
#pragma GCC unroll 16
  for (int i = 0; i < lanes<T>; ++i) storeVector(to + i * toStride, rows[i]);
}

/// Copies a block with any strides into row-major rows that lie `pitch` apart, and fills short rows to one vector
/// with zeros. Vectors at the edges step back to stay inside the block.
template <class T>
void packBlock(int64_t rows, int64_t columns, Matrix<const T> from, T* to, int64_t pitch) {
  constexpr int64_t side = lanes<T>;
  if (from.columnStride == 1 && columns >= side) {
    for (int64_t j = 0; j < columns; j += side) {
      const int64_t column = lesser(j, columns - side);
#pragma GCC unroll 4
      for (int64_t i = 0; i < rows; ++i)
        storeVector(to + i * pitch + column, loadVector(from.data + i * from.rowStride + column));
    }
  } else if (from.rowStride == 1 && columns >= side && rows >= side) {
    for (int64_t j = 0; j < columns; j += side) {
      for (int64_t i = 0; i < rows; i += side) {
        const int64_t row = lesser(i, rows - side);
        const int64_t column = lesser(j, columns - side);
        transposeSquare(&from(row, column), from.columnStride, to + row * pitch + column, pitch);
      }
    }
  } else {
    for (int64_t i = 0; i < rows; ++i) {
      storeVector(to + i * pitch, Vector<T>{});
      for (int64_t j = 0; j < columns; ++j) to[i * pitch + j] = from(i, j);
    }
  }
}

/// Gathers one or more scattered elements into a row, and fills its last vector with zeros.
template <class T>
void gatherRow(const T* from, const int64_t* offsets, int64_t count, T* to) {
  storeVector(to + (count - 1) / lanes<T> * lanes<T>, Vector<T>{});
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) to[i] = from[offsets[i]];
}

/// Sets a block of a matrix to zero.
template <class T>
void clearBlock(int64_t rows, int64_t columns, Matrix<T> c) {
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < columns; ++j) c(i, j) = 0;
}

/// Copies a row-major block to one with any strides, in the order in which that lies in memory.
template <class T>
void storeBlock(int64_t rows, int64_t columns, Matrix<const T> from, Matrix<T> to) {
  if (to.rowStride == 1 && lesser(rows, columns) >= lanes<T>)
    return packBlock(columns, rows, from.transposed(), to.data, to.columnStride);  // NOLINT(*-call-argument)
  if (to.rowStride < to.columnStride) std::swap(rows, columns), from = from.transposed(), to = to.transposed();
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < columns; ++j) to(i, j) = from(i, j);
}

}  // namespace wick::rt
