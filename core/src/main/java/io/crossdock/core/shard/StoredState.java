package io.crossdock.core.shard;

import io.crossdock.api.StateChange;
import io.crossdock.core.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The groups of keys and values that adapters and the transaction coordinator keep on a shard. */
final class StoredState {
    private final NavigableMap<String, Map<String, byte[]>> groups = new TreeMap<>();

    void apply(StateChange change) {
        String key = change.key();
        byte[] value = change.value();
        if (key == null) {
            groups.remove(change.group());
        } else if (value != null) {
            groups.computeIfAbsent(change.group(), unused -> new LinkedHashMap<>())
                    .put(key, value);
        } else {
            groups.computeIfPresent(change.group(), (name, group) -> {
                group.remove(key);
                return group.isEmpty() ? null : group;
            });
        }
    }

    Map<String, byte[]> view(String group) {
        return groups.getOrDefault(group, Map.of());
    }

    Map<String, byte[]> copy(String group) {
        return new LinkedHashMap<>(view(group));
    }

    /** By their names without the prefix. */
    Map<String, Map<String, byte[]>> copyAll(String prefix) {
        Map<String, Map<String, byte[]>> found = new HashMap<>();
        groups.tailMap(prefix).keySet().stream()
                .takeWhile(name -> name.startsWith(prefix))
                .forEach(name -> found.put(name.substring(prefix.length()), copy(name)));
        return found;
    }

    void write(ByteBuf out) {
        Binary.writeAll(out, groups.entrySet(), group -> {
            Binary.writeText(out, group.getKey());
            Binary.writeAll(out, group.getValue().entrySet(), entry -> {
                Binary.writeText(out, entry.getKey());
                Binary.writeBytes(out, entry.getValue());
            });
        });
    }

    void read(ByteBuf in) {
        Binary.repeat(in, () -> {
            String group = Binary.readText(in);
            Binary.repeat(in, () -> apply(StateChange.put(group, Binary.readText(in), Binary.readBytes(in))));
        });
    }
}
