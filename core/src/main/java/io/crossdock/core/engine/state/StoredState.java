package io.crossdock.core.engine.state;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.StateChange;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.StoredTable;
import io.crossdock.core.engine.table.Table;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The groups of keys and values that adapters and the transaction coordinator keep on a shard. The groups of a namespace
 * other than {@code default} start with {@code @ID/}.
 *
 * <p>A small group, such as a session's, is packed into one row of a table. A large one, such as a Kafka group's offsets,
 * is a map that changes in place, and its row is empty.
 */
public final class StoredState {
    /** The groups that core keeps for its own work, beside the queues and logs that they are about. */
    static final String OWN_GROUPS = "core/";

    private static final int MAX_PACKED_KEYS = 8;
    private static final int MAX_PACKED_BYTES = 4 << 10;
    private static final byte[] EMPTY = {};

    /** A group, with its keys and values one after another. */
    public static final class Row {
        public final String name;
        private final byte[] packed;

        private Row(String name, byte[] packed) {
            this.name = name;
            this.packed = packed;
        }
    }

    private final Table<Row> groups = new Table<>((one, other) -> one.name.compareTo(other.name));
    private final Map<String, Map<String, byte[]>> large = new TreeMap<>();
    private final Map<Long, long[]> heapBytes = new TreeMap<>();

    /** What precedes the names of a namespace's groups. */
    public static String prefix(long namespace) {
        return namespace == 0 ? "" : "@" + namespace + "/";
    }

    public static long namespaceOf(String group) {
        return group.startsWith("@") ? Long.parseLong(group, 1, group.indexOf('/'), 10) : 0;
    }

    /** The slot with which a group moves, or -1 if it stays on its shard. See {@link Placement#ofGroup}. */
    public static int slotOf(String group, Layout layout) {
        int start = group.startsWith("@") ? group.indexOf('/') + 1 : 0;
        int name = group.indexOf('/', start) + 1;
        boolean moves =
                name > 0 && group.startsWith(QueueSpec.RESERVED_PREFIX, name) && !group.startsWith(OWN_GROUPS, start);
        return moves ? layout.slotOf(namespaceOf(group), group.substring(name)) : -1;
    }

    public void apply(StateChange change) {
        String name = change.group();
        String key = change.key();
        byte[] value = change.value();
        Map<String, byte[]> group = large.get(name);
        if (group != null && key != null) {
            byte[] old = value != null ? group.put(key, value) : group.remove(key);
            grow(name, heapBytes(key, value) - heapBytes(key, old));
            if (group.size() <= 1) {
                replace(name, group);
            }
            return;
        }
        group = key == null ? new LinkedHashMap<>() : copy(name);
        if (key != null) {
            group.compute(key, (same, old) -> value);
        }
        replace(name, group);
    }

    private void replace(String name, Map<String, byte[]> group) {
        large.getOrDefault(name, Map.of()).forEach((key, value) -> grow(name, -heapBytes(key, value)));
        large.remove(name);
        if (group.isEmpty()) {
            grow(name, -heapBytes(groups.remove(new Row(name, EMPTY))));
            return;
        }
        int sizeBytes = 0;
        for (Map.Entry<String, byte[]> entry : group.entrySet()) {
            sizeBytes += entry.getKey().length() + entry.getValue().length;
        }
        boolean isSmall = group.size() <= MAX_PACKED_KEYS && sizeBytes <= MAX_PACKED_BYTES;
        if (!isSmall) {
            large.put(name, group);
            group.forEach((key, value) -> grow(name, heapBytes(key, value)));
        }
        Row row = new Row(name, isSmall ? Binary.encode(out -> write(out, group)) : EMPTY);
        grow(name, heapBytes(row) - heapBytes(groups.put(row)));
    }

    private void grow(String group, long sizeBytes) {
        heapBytes.computeIfAbsent(namespaceOf(group), unused -> new long[1])[0] += sizeBytes;
    }

    public long heapBytes(long namespace) {
        long[] total = heapBytes.get(namespace);
        return total == null ? 0 : total[0];
    }

    private static long heapBytes(@Nullable Row row) {
        return row == null ? 0 : 96L + Binary.sizeOf(row.name) + row.packed.length;
    }

    /** An estimate that includes the entry's copies in a checkpoint, of which there are two while it is written. */
    private static long heapBytes(String key, byte @Nullable [] value) {
        return value == null ? 0 : 160 + 3L * (key.length() + value.length);
    }

    /** Those that have had any. */
    public Set<Long> namespaces() {
        return Collections.unmodifiableSet(heapBytes.keySet());
    }

    public void drop(long namespace) {
        String prefix = prefix(namespace);
        for (Row row : groups.snapshot()) {
            if (row.name.startsWith(prefix)) {
                replace(row.name, Map.of());
            }
        }
        heapBytes.remove(namespace);
    }

    public boolean has(String group) {
        return groups.get(new Row(group, EMPTY)) != null;
    }

    /** The result must not be changed. */
    public Map<String, byte[]> view(String group) {
        Map<String, byte[]> found = large.get(group);
        return found != null ? found : copy(group);
    }

    public Map<String, byte[]> copy(String group) {
        Row row = groups.get(new Row(group, EMPTY));
        return row == null ? new LinkedHashMap<>() : copy(row);
    }

    private Map<String, byte[]> copy(Row row) {
        return row.packed.length == 0
                ? new LinkedHashMap<>(requireNonNull(large.get(row.name)))
                : readGroup(Unpooled.wrappedBuffer(row.packed));
    }

    /** The first groups whose names have this prefix and pass the test, by the rest of their names, which follows {@code after}. */
    public Map<String, Map<String, byte[]>> copyAll(
            String prefix, @Nullable String after, int limit, Predicate<String> wanted) {
        Map<String, Map<String, byte[]>> found = new LinkedHashMap<>();
        for (Row row : groups.from(new Row(after == null ? prefix : prefix + after + '\0', EMPTY))) {
            if (found.size() == limit || !row.name.startsWith(prefix)) {
                break;
            }
            if (wanted.test(row.name)) {
                found.put(row.name.substring(prefix.length()), copy(row));
            }
        }
        return found;
    }

    public Table.Snapshot<Row> snapshot() {
        return groups.snapshot();
    }

    public StoredTable<Row> table() {
        return new StoredTable<>(
                groups,
                (out, row) -> {
                    Binary.writeText(out, row.name);
                    Binary.writeBytes(out, row.packed);
                },
                in -> {
                    Row row = new Row(Binary.readText(in), Binary.readBytes(in));
                    grow(row.name, heapBytes(row));
                    return row;
                });
    }

    /** Writes the large groups. */
    public void write(ByteBuf out) {
        Binary.writeAll(out, large.entrySet(), group -> {
            Binary.writeText(out, group.getKey());
            write(out, group.getValue());
        });
    }

    public void read(ByteBuf in) {
        Binary.repeat(in, () -> replace(Binary.readText(in), readGroup(in)));
    }

    private static void write(ByteBuf out, Map<String, byte[]> group) {
        Binary.writeAll(out, group.entrySet(), entry -> {
            Binary.writeText(out, entry.getKey());
            Binary.writeBytes(out, entry.getValue());
        });
    }

    private static Map<String, byte[]> readGroup(ByteBuf in) {
        Map<String, byte[]> group = new LinkedHashMap<>();
        Binary.repeat(in, () -> group.put(Binary.readText(in), Binary.readBytes(in)));
        return group;
    }
}
