package io.crossdock.core.engine.queue;

import io.crossdock.api.Client;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.resident.Resident;
import io.crossdock.core.engine.resident.SlicedMatch;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The audiences of broadcasts, found between other work just before their publishers send them. Each is only a short cut, and
 * is used once: a message that finds none is matched in one turn. Whatever changes meanwhile is concurrent with the publish, so
 * either outcome is right, except that a new subscription may have read its retained messages too early to see this one. So
 * those are added at the end. Owned by the shard's loop.
 */
final class Gatherings {
    private static final int SLICE = 2_048;
    private static final int MAX_OPEN = 8;
    private static final long KEPT_MILLIS = 2_000;

    record Key(long namespace, @Nullable Client publisher) {}

    private static final class Gathering {
        final Message message;
        final SlicedMatch match;
        final Consumer<Resident> sorter;
        final Supplier<Audience> sorted;
        final Audience.Ids woken = new Audience.Ids();
        final Promise<Void> ended = Promise.promise();

        @Nullable
        Audience found;

        Gathering(Message message, SlicedMatch match, Consumer<Resident> sorter, Supplier<Audience> sorted) {
            this.message = message;
            this.match = match;
            this.sorter = sorter;
            this.sorted = sorted;
        }
    }

    private final Loop loop;
    private final Map<Key, Gathering> open = new HashMap<>();

    Gatherings(Loop loop) {
        this.loop = loop;
    }

    boolean isFull() {
        return open.size() >= MAX_OPEN;
    }

    /** The sorter takes each queue, and the supplier then gives them all. The result never fails. */
    Future<Void> begin(
            Key key, Message message, SlicedMatch match, Consumer<Resident> sorter, Supplier<Audience> sorted) {
        Gathering gathering = new Gathering(message, match, sorter, sorted);
        drop(key, open.get(key));
        open.put(key, gathering);
        step(key, gathering);
        return gathering.ended.future();
    }

    private void step(Key key, Gathering gathering) {
        if (gathering.ended.future().isComplete()) {
            return;
        }
        if (gathering.match.next(SLICE, gathering.sorter)) {
            // Unlike a task, a timer lets the loop serve its sockets first.
            loop.schedule(0, () -> step(key, gathering));
        } else {
            gathering.found = gathering.sorted.get();
            loop.schedule(KEPT_MILLIS, () -> drop(key, gathering));
            gathering.ended.complete();
        }
    }

    private void drop(Key key, @Nullable Gathering gathering) {
        if (gathering != null && open.remove(key, gathering)) {
            gathering.match.close();
            gathering.ended.tryComplete();
        }
    }

    /** For a change that could sort any queue otherwise. */
    void dropAll() {
        List.copyOf(open.keySet()).forEach(key -> drop(key, open.get(key)));
    }

    /** The queue has got a leader, which must now decide on its messages. */
    void woken(long queueId) {
        open.values().forEach(gathering -> gathering.woken.add(queueId));
    }

    /**
     * The audience of this very message, or null.
     *
     * @param admits whether a queue that has subscribed since may have the message
     */
    @Nullable
    Audience take(long namespace, @Nullable Client publisher, Message message, Predicate<Resident> admits) {
        Key key = open.isEmpty() ? null : new Key(namespace, publisher);
        Gathering gathering = key == null ? null : open.get(key);
        if (key == null || gathering == null) {
            return null;
        }
        drop(key, gathering);
        Audience found = gathering.found;
        if (found == null || !Arrays.equals(encoded(message), encoded(gathering.message))) {
            return null;
        }
        Audience.Ids led = new Audience.Ids();
        // One with two subscriptions may have been idle for the first, and awake for the second.
        Arrays.stream(gathering.woken.toArray()).filter(found::hasIdle).forEach(led::add);
        Arrays.stream(found.led()).filter(found::hasIdle).forEach(led::add);
        gathering.match.latecomers(resident -> {
            if (admits.test(resident)) {
                led.add(resident.id);
            }
        });
        return found.withLed(led.toArray());
    }

    private static byte[] encoded(Message message) {
        return Binary.encode(out -> MessageCodec.write(out, message));
    }
}
