package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.table.Table;
import io.crossdock.core.engine.table.TablePage;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A table of a state machine, which checkpoints store page by page.
 *
 * @param writer runs off the loop
 * @param reader reads a row at recovery, and adds it to whatever the state derives from the table
 */
public record StoredTable<R>(
        Table<R> table, BiConsumer<ByteBuf, R> writer, Function<ByteBuf, R> reader, Runnable whenRestored) {

    public StoredTable(Table<R> table, BiConsumer<ByteBuf, R> writer, Function<ByteBuf, R> reader) {
        this(table, writer, reader, () -> {});
    }

    /** The table as of a checkpoint. */
    record Frozen<R>(List<TablePage<R>> pages, BiConsumer<ByteBuf, R> writer) {
        void write(TablePage<R> page, ByteBuf out) {
            Binary.writeNumber(out, page.size());
            for (int i = 0; i < page.size(); i++) {
                writer.accept(out, page.row(i));
            }
        }
    }

    Frozen<R> freeze() {
        return new Frozen<>(table.snapshot().pages(), writer);
    }

    void restore(ByteBuf in, TablePage.Location from) {
        TablePage<R> page = new TablePage<>(Binary.readList(in, () -> reader.apply(in)));
        page.storedAt = from;
        table.restore(page);
    }
}
