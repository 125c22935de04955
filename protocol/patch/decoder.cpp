#include "protocol/patch/changes.h"
#include "protocol/patch/codec.h"
#include "protocol/patch/pointer_coder.h"

namespace shoal::patch {

struct Decoder::State {
  ColumnReaders unpack_columns(Reader& data) {
    std::array<PackedColumn, kColumns> packed;
    size_t total = 0;
    for (PackedColumn& column : packed) {
      column = PackedColumn::read(data, kMaxColumnsSize - total);
      total += column.size;
    }
    if (!data.empty()) reject("has bytes after its end");
    if (total > scratch.size()) {
      scratch = Bytes();  // so that the old and the new buffer never exist together
      scratch.resize(total);
    }
    ColumnReaders columns;
    MutableBytes rest = scratch;
    for (size_t i = 0; i < kColumns; ++i) {
      packed[i].unpack(decompressor, rest.first(packed[i].size));
      columns[i] = Reader(rest.first(packed[i].size));
      rest = rest.subspan(packed[i].size);
    }
    return columns;
  }

  // The literals are unpacked at the end of `output` and moved down from there, which needs no buffer.
  void place_literals(const PackedColumn& literals, MutableBytes output) {
    size_t total = literals.size;
    for (const Match& match : script.matches) total += match.size;
    if (total != output.size()) reject("does not have the size of its chunks");
    size_t from = output.size() - literals.size;
    literals.unpack(decompressor, output.subspan(from));
    for_each_literal_run(script.matches, output.size(), [&](size_t at, size_t size) {
      if (at != from) std::memmove(&output[at], &output[from], size);
      from += size;
    });
  }

  uint64_t old_size;
  std::vector<Relink> relinks;
  Decompressor decompressor;
  Bytes scratch;
  Script script;
};

Decoder::Decoder(ByteView shared, uint64_t old_size)
    : state_(new State{old_size, read_relinks(shared, old_size)}) {}
Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

void Decoder::decode(ByteView data, const Stream& old_bytes, MutableBytes output) {
  if (output.size() > kMaxSegmentOutput) reject("has a segment that is too large");
  State& state = *state_;
  Reader reader(data);
  const PackedColumn literals = PackedColumn::read(reader, output.size());
  ColumnReaders columns = state.unpack_columns(reader);
  read_script(columns, {output.size(), state.old_size, state.relinks.size()}, state.script);
  state.place_literals(literals, output);
  convert_literal_code(state.script, state.relinks, Addressing::relative, output);
  copy_matches(state.script.matches, old_bytes, output);
  decode_pointers(state.script, state.relinks, columns, output);
  decode_changes(state.script.matches, columns, output);
}

}  // namespace shoal::patch
