package io.crossdock.core.engine.queue.consumer;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each key with one consumer at a time. A message whose key is busy elsewhere is parked, so that other keys go on,
 * and parked messages leave in order. An idle key remembers its last consumer, and goes back to it if that is ready.
 */
public final class KeyOrder {
    /** Once this many messages are parked, dispatch stops looking for other keys. */
    public static final int MAX_PARKED = 1_000_000;

    private static final int MAX_IDLE_KEYS = 4_096;

    public static final class Group {
        final long hash;
        final IdHeap parked = new IdHeap();

        public @Nullable AttachedConsumer owner;

        public int inFlight;

        /** The last message delivered has closed it. */
        boolean ended;

        Group(long hash) {
            this.hash = hash;
        }

        /** Whether no other consumer than its owner may have its next message. */
        public boolean isHeld() {
            return inFlight > 0
                    || (owner != null
                            && owner.attached
                            && owner.options.mode() == ConsumerOptions.Mode.COMPETE_KEEPING_KEYS);
        }
    }

    private final Backlog backlog;
    private final Map<Long, Group> groups = new HashMap<>();
    private final Set<Group> withParked = new LinkedHashSet<>();
    private final Set<Group> idle = new LinkedHashSet<>();

    public KeyOrder(Backlog backlog) {
        this.backlog = backlog;
    }

    /** FNV-1a, and never zero. */
    public static long hash(byte[] key) {
        long hash = 0xcbf29ce484222325L;
        for (byte b : key) {
            hash = (hash ^ (b & 0xff)) * 0x100000001b3L;
        }
        return hash == 0 ? 1 : hash;
    }

    public @Nullable Group find(long hash) {
        return hash == 0 ? null : groups.get(hash);
    }

    public List<Group> withParked() {
        return withParked.isEmpty() ? List.of() : List.copyOf(withParked);
    }

    public void park(Entry entry) {
        if (entry.keyHash() != 0 && backlog.parked.add(entry.id())) {
            Group group = busy(entry.keyHash());
            group.parked.add(backlog.rank(entry.id()), entry.id());
            withParked.add(group);
        }
    }

    /** Skips messages that were delivered or removed since they were parked. */
    public long firstParked(Group group) {
        while (!group.parked.isEmpty() && !backlog.parked.contains(group.parked.firstId())) {
            group.parked.removeFirst();
        }
        if (!group.parked.isEmpty()) {
            return group.parked.firstId();
        }
        if (withParked.remove(group)) {
            restIfIdle(group);
        }
        return Ids.NONE;
    }

    public int parkedBehind(Entry entry) {
        Group group = find(entry.keyHash());
        return group == null ? 0 : group.parked.size();
    }

    public void delivering(Entry entry, boolean endsKey) {
        if (entry.keyHash() != 0) {
            busy(entry.keyHash()).ended = endsKey;
        }
    }

    public void delivered(Entry entry, AttachedConsumer consumer) {
        if (entry.keyHash() != 0) {
            Group group = busy(entry.keyHash());
            group.owner = consumer;
            group.inFlight++;
        }
    }

    public void settled(Entry entry) {
        Group group = find(entry.keyHash());
        if (group != null) {
            group.inFlight--;
            group.owner = group.ended && group.inFlight == 0 ? null : group.owner;
            restIfIdle(group);
        }
    }

    /** Call it when selectors change, since a parked message may then be one that no consumer wants. */
    public void unparkAll() {
        backlog.parked.clear();
        withParked().forEach(this::firstParked);
        backlog.rewind();
    }

    private Group busy(long hash) {
        Group group = groups.computeIfAbsent(hash, Group::new);
        idle.remove(group);
        return group;
    }

    private void restIfIdle(Group group) {
        if (group.inFlight == 0 && !withParked.contains(group) && idle.add(group) && idle.size() > MAX_IDLE_KEYS) {
            Group oldest = idle.iterator().next();
            idle.remove(oldest);
            groups.remove(oldest.hash);
        }
    }
}
