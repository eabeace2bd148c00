package io.crossdock.core.engine.state;

import io.crossdock.api.StateChange;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** The groups of keys and values that adapters and the transaction coordinator keep on a shard. The groups of a namespace
 * other than {@code default} start with {@code @ID/}. */
public final class StoredState {
    private final NavigableMap<String, Map<String, byte[]>> groups = new TreeMap<>();

    private final Map<Long, Long> heapBytesOfOthers = new TreeMap<>();
    private long heapBytesOfDefault;

    /** What precedes the names of a namespace's groups. */
    public static String prefix(long namespace) {
        return namespace == 0 ? "" : "@" + namespace + "/";
    }

    public static long namespaceOf(String group) {
        return group.startsWith("@") ? Long.parseLong(group, 1, group.indexOf('/'), 10) : 0;
    }

    public void apply(StateChange change) {
        String name = change.group();
        String key = change.key();
        byte[] value = change.value();
        Map<String, byte[]> group = groups.computeIfAbsent(name, unused -> new LinkedHashMap<>());
        long moreBytes = group.isEmpty() ? heapBytes(name, 0) : 0;
        if (key == null) {
            for (Map.Entry<String, byte[]> old : group.entrySet()) {
                moreBytes -= heapBytes(old.getKey(), old.getValue().length);
            }
            group.clear();
        } else {
            byte[] old = value != null ? group.put(key, value) : group.remove(key);
            moreBytes +=
                    (value == null ? 0 : heapBytes(key, value.length)) - (old == null ? 0 : heapBytes(key, old.length));
        }
        if (group.isEmpty()) {
            groups.remove(name);
            moreBytes -= heapBytes(name, 0);
        }
        long namespace = namespaceOf(name);
        if (namespace == 0) {
            heapBytesOfDefault += moreBytes;
        } else {
            heapBytesOfOthers.merge(namespace, moreBytes, Long::sum);
        }
    }

    public long heapBytes(long namespace) {
        return namespace == 0 ? heapBytesOfDefault : heapBytesOfOthers.getOrDefault(namespace, 0L);
    }

    /** Those beside {@code default} that have had any. */
    public Set<Long> namespaces() {
        return Collections.unmodifiableSet(heapBytesOfOthers.keySet());
    }

    public void drop(long namespace) {
        // The digit 0 follows the slash.
        groups.subMap(prefix(namespace), "@" + namespace + "0").clear();
        heapBytesOfOthers.remove(namespace);
    }

    /** An estimate that includes the entry's copies in a checkpoint, of which there are two while it is written. */
    private static long heapBytes(String name, int valueBytes) {
        return 160 + 3L * (name.length() + valueBytes);
    }

    public Map<String, byte[]> view(String group) {
        return groups.getOrDefault(group, Map.of());
    }

    public Map<String, byte[]> copy(String group) {
        return new LinkedHashMap<>(view(group));
    }

    /** The groups whose names have this prefix, by the rest of their names. */
    public Map<String, Map<String, byte[]>> copyAll(String prefix) {
        Map<String, Map<String, byte[]>> found = new HashMap<>();
        groups.tailMap(prefix).keySet().stream()
                .takeWhile(name -> name.startsWith(prefix))
                .forEach(name -> found.put(name.substring(prefix.length()), copy(name)));
        return found;
    }

    public void write(ByteBuf out) {
        Binary.writeAll(out, groups.entrySet(), group -> {
            Binary.writeText(out, group.getKey());
            Binary.writeAll(out, group.getValue().entrySet(), entry -> {
                Binary.writeText(out, entry.getKey());
                Binary.writeBytes(out, entry.getValue());
            });
        });
    }

    public void read(ByteBuf in) {
        Binary.repeat(in, () -> {
            String group = Binary.readText(in);
            Binary.repeat(in, () -> apply(StateChange.put(group, Binary.readText(in), Binary.readBytes(in))));
        });
    }
}
