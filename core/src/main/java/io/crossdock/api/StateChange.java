package io.crossdock.api;

import org.jspecify.annotations.Nullable;

/**
 * A change to an adapter's stored state: a map of groups, each a map of keys to bytes. A group lives on one shard, with
 * the queue of the same name if there is one.
 *
 * @param key null deletes the whole group
 * @param value null deletes the key
 */
public record StateChange(String group, @Nullable String key, byte @Nullable [] value) {
    public static StateChange put(String group, String key, byte[] value) {
        return new StateChange(group, key, value);
    }

    public static StateChange remove(String group, String key) {
        return new StateChange(group, key, null);
    }

    public static StateChange clear(String group) {
        return new StateChange(group, null, null);
    }
}
