package io.crossdock.core.engine.routing;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.core.engine.catalog.LogDefinition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What holds a subscription. */
public sealed interface Destination {
    /** A queue, by id. */
    record ToQueue(long id, int shard) implements Destination {}

    /**
     * The resident queues of one namespace on one shard, which matches the message again.
     *
     * @param crowd roughly the most queues that it reaches there
     * @param epoch that of the layout, which tells the slots that the shard stands for
     */
    record ToResidents(long namespace, int shard, int crowd, long epoch) implements Destination {}

    /** A resident queue that holds its publishers back. It gets the message as the other resident queues do. */
    record FullResident(long id) implements Destination {}

    /** A log, as it is defined now. */
    record ToLog(LogDefinition log) implements Destination {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof ToLog that && log.id() == that.log.id();
        }

        @Override
        public int hashCode() {
            return Long.hashCode(log.id());
        }
    }

    /** A subscriber with no storage between. */
    non-sealed interface Live extends Destination {
        Loop loop();

        /** Whether much output is waiting for the subscriber. Any thread may ask. */
        default boolean isBehind() {
            return false;
        }

        /** Tells the subscriber that publishers wait for it. Any thread may call it. */
        default void hurry() {}

        /** Called on the subscriber's loop. */
        void deliver(Message message, List<Subscription> matched);
    }

    /** Another node, which matches the message again against its own live subscribers. */
    non-sealed interface Peer extends Destination {
        void forward(Message message, Loop from);
    }

    /** A way into another namespace. */
    non-sealed interface Crossing extends Destination {
        long from();

        long to();

        /** Runs on a loop, outside the router's lock. Null if the message does not cross after all. It may throw a refusal. */
        @Nullable
        Hop cross(Message message);
    }
}
