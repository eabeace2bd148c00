package io.crossdock.core.engine.catalog;

import io.crossdock.api.Settings;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The committed bridges, webhooks, schemas and the like, by kind and name. One loop changes it, and any thread reads it. */
public final class ResourceCatalog {
    static final int RECORD_TYPE = 60;

    /** Null settings delete the resource. */
    record Changed(String kind, String name, @Nullable Settings settings) implements DefinitionChange {
        static Changed read(ByteBuf in) {
            String kind = Binary.readText(in);
            String name = Binary.readText(in);
            boolean present = in.readBoolean();
            Settings settings = DefinitionChange.readSettings(in);
            return new Changed(kind, name, present ? settings : null);
        }

        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(RECORD_TYPE), kind);
            Binary.writeText(out, name);
            out.writeBoolean(settings != null);
            DefinitionChange.writeSettings(out, settings == null ? Settings.NONE : settings);
        }
    }

    private final Map<String, Map<String, Settings>> kinds = new ConcurrentHashMap<>();
    private final Set<Runnable> watchers = ConcurrentHashMap.newKeySet();
    private long heapBytes;

    /** The record that defines a resource of {@code default}, for a writer that has no running broker. */
    public static DefinitionChange defined(String kind, String name, Settings settings) {
        return new Changed(kind, name, settings);
    }

    /** In order of name. The map is immutable, and the same instance is returned until a resource of this kind changes. */
    public Map<String, Settings> all(String kind) {
        return kinds.getOrDefault(kind, Map.of());
    }

    public @Nullable Settings find(String kind, String name) {
        return all(kind).get(name);
    }

    /** Any thread may add a watcher. Watchers run on the definitions loop, once a lookup shows a change. */
    public Set<Runnable> watchers() {
        return watchers;
    }

    long heapBytes() {
        return heapBytes;
    }

    void apply(Changed change) {
        heapBytes += DefinitionWeights.ofResource(change.settings())
                - DefinitionWeights.ofResource(find(change.kind(), change.name()));
        Map<String, Settings> next = new TreeMap<>(all(change.kind()));
        next.compute(change.name(), (name, old) -> change.settings());
        kinds.put(change.kind(), Collections.unmodifiableMap(next));
        watchers.forEach(Runnable::run);
    }

    public boolean isEmpty() {
        return heapBytes == 0;
    }

    void clear() {
        kinds.clear();
        heapBytes = 0;
        watchers.forEach(Runnable::run);
    }

    void save(Consumer<DefinitionChange> out) {
        kinds.forEach((kind, all) -> all.forEach((name, settings) -> out.accept(new Changed(kind, name, settings))));
    }
}
