package io.crossdock.core.engine.catalog;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.BitSet;

/**
 * The one move that is under way: of some slots, or of one queue of the catalog, from one shard to another.
 *
 * <pre>
 * COPYING -> HOLDING -> SEALED -> FLIPPED   -> CLEARING
 *    |          |         `-----> RETURNING -> CLEARING
 *    `----------`----------------------------> CLEARING
 * </pre>
 *
 * Every step is a change of the catalog, so whoever finds a move can finish it or take it back.
 *
 * @param id the version of the layout with which it began
 * @param slots not to be changed
 * @param queueId zero in a move of slots
 */
public record Move(long id, int from, int to, BitSet slots, long queueId, Phase phase) {
    /** How far a move has come. */
    public enum Phase {
        /** Messages are copied while clients go on. */
        COPYING,
        /** Every node holds new commands for both shards, and lets those that have begun end. */
        HOLDING,
        /** The queues deliver nothing, their consumers leave with what they hold, and the rest is copied. */
        SEALED,
        /** It belongs to the new shard, where the consumers go on. */
        FLIPPED,
        /** The move was given up, and the consumers go on at the old shard. */
        RETURNING,
        /** Commands flow again, and the shard that does not own it deletes its copy. */
        CLEARING
    }

    public Move in(Phase next) {
        return new Move(id, from, to, slots, queueId, next);
    }

    public boolean holdsCommands() {
        return phase != Phase.COPYING && phase != Phase.CLEARING;
    }

    public boolean mayCopy() {
        return phase == Phase.COPYING || phase == Phase.HOLDING || phase == Phase.SEALED;
    }

    /** Whether the queue is one of those that move. A queue that was set aside has a resident's id, and yet stays. */
    public boolean takes(long queue, boolean isResident) {
        return queue == queueId || (isResident && slots.get(ResidentIds.slotOf(queue)));
    }

    public boolean freezes(QueueDefinition queue) {
        return holdsCommands() && phase != Phase.HOLDING && takes(queue.id(), queue.isResident());
    }

    void write(ByteBuf out) {
        Binary.writeNumbers(out, new long[] {id, from, to, queueId});
        Binary.writeBytes(out, slots.toByteArray());
        Binary.writeText(out, phase.name());
    }

    static Move read(ByteBuf in) {
        long[] numbers = Binary.readNumbers(in);
        return new Move(
                numbers[0],
                (int) numbers[1],
                (int) numbers[2],
                BitSet.valueOf(Binary.readBytes(in)),
                numbers[3],
                Phase.valueOf(Binary.readText(in)));
    }
}
