package io.crossdock.core.engine.retained;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.WriteResult;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.queue.store.MessageStore;
import io.vertx.core.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Stores, expires and reads a shard's retained messages, on the node that leads it. Owned by the shard's loop. */
public record RetainedLeader(
        Loop loop,
        BatchAccumulator<JournalRecord> accumulator,
        RetainedMessages retained,
        MessageStore store,
        MemoryBudget memory) {
    /** Why there is no memory for the message's topic, or null. Replacing or clearing a message needs none. */
    public @Nullable Refusal checkMemory(long namespace, Message message) {
        String topic = message.address().name();
        Refusal full = memory.definitionsOf(namespace).checkNew("retained topic", RetainedMessages.heapBytes(topic));
        return full == null || retained.has(namespace, topic) || clears(message) ? null : full;
    }

    /** Sets the retained message of the message's topic. An empty body clears it. */
    public void retain(long namespace, Message message, boolean mayRefuse, WriteResult result) {
        Refusal full = mayRefuse ? checkMemory(namespace, message) : null;
        if (full != null) {
            result.refused(full);
            return;
        }
        String topic = message.address().name();
        accumulator.expect(message.sizeBytes());
        accumulator.append(
                clears(message)
                        ? new RetainedChange.Cleared(namespace, topic, Long.MAX_VALUE)
                        : new RetainedChange.Retained(namespace, topic, message.expiresAtMillis(), message));
        accumulator.requireSync();
    }

    /** The next page of the messages that match a filter, in order of topic. It includes every earlier write. */
    public Future<RetainedPage> read(
            long namespace, TopicFilter filter, String afterTopic, int memoryBytes, Predicate<String> wanted) {
        return accumulator
                .applied()
                .compose(done ->
                        retained.read(namespace, filter, afterTopic, memoryBytes, loop.nowMillis(), wanted, store));
    }

    /** The next topics that start with the prefix, and in lower case hold the part. It includes every earlier write. */
    public Future<RetainedNames> names(
            long namespace, String prefix, String from, String part, boolean oneForEachBranch, int limit) {
        return accumulator
                .applied()
                .map(done -> retained.names(namespace, prefix, from, part, oneForEachBranch, limit, loop.nowMillis()));
    }

    public void clearSomeExpired() {
        retained.someExpired(loop.nowMillis()).forEach(accumulator::append);
    }

    public static boolean clears(Message message) {
        try {
            Object body = message.content().value();
            return body == null || (body instanceof byte[] bytes && bytes.length == 0);
        } catch (Refusal undecodable) {
            return false;
        }
    }
}
