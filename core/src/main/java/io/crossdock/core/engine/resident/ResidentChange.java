package io.crossdock.core.engine.resident;

import io.crossdock.api.Subscription;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** The journal records of resident queues' definitions, with the types 50 to 52. A queue ends as any other does. */
public sealed interface ResidentChange extends JournalRecord {
    static ResidentChange read(ByteBuf in) {
        byte type = in.readByte();
        long number = Binary.readNumber(in);
        if (type == 50) {
            var queue = (DefinitionChange.QueueDefined) DefinitionChange.read(in);
            return new Defined(new ResidentQueue(number, queue.id(), queue.owner(), queue.spec()));
        }
        return type == 52
                ? new Released(number)
                : new Subscribed(
                        number, Binary.readText(in), in.readBoolean() ? DefinitionChange.readSubscription(in) : null);
    }

    /** Makes the queue, or replaces its definition. */
    record Defined(ResidentQueue queue) implements ResidentChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(50), queue.namespace());
            new DefinitionChange.QueueDefined(queue.id(), 0, queue.owner(), queue.spec()).write(out);
        }
    }

    /** Adds or replaces a subscription, or with null removes it. */
    record Subscribed(
            long queueId, String subscriptionId, @Nullable Subscription subscription) implements ResidentChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(51), queueId);
            Binary.writeText(out, subscriptionId);
            out.writeBoolean(subscription != null);
            if (subscription != null) {
                DefinitionChange.writeSubscription(out, subscription);
            }
        }
    }

    /** The queue was set aside, and goes on with its messages as one of the catalog. */
    record Released(long queueId) implements ResidentChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(52), queueId);
        }
    }
}
