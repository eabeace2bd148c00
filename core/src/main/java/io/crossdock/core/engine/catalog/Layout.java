package io.crossdock.core.engine.catalog;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How many shards there are, which of them has each slot, and what is to move. Every name hashes to one of about 1,024 slots.
 * Each founding shard begins with an equal run of them, which places names just as the first release did. It is stored with
 * the definitions once it has changed, and is immutable.
 *
 * @param founding how many shards the data folder was made with
 * @param epoch counts the changes of the slots' shards
 * @param pins the shard to which an operator has sent each queue, by id
 * @param rebalancing whether slots, and then the queues that are named after them, are still to be spread evenly
 * @param problem why the last move was given up, or empty
 */
public record Layout(
        long version,
        int founding,
        int shards,
        long epoch,
        int[] slots,
        Map<Long, Integer> pins,
        boolean rebalancing,
        @Nullable Move move,
        String problem)
        implements DefinitionChange {
    public static final int MAX_SHARDS = 256;
    static final int RECORD_TYPE = 51;

    private static final int MAX_SLOTS = 1_024;

    public static Layout founding(int shards) {
        int each = MAX_SLOTS / shards;
        int[] slots = new int[each * shards];
        IntStream.range(1, shards).forEach(shard -> Arrays.fill(slots, shard * each, (shard + 1) * each, shard));
        return new Layout(0, shards, shards, 0, slots, Map.of(), false, null, "");
    }

    /** The namespace's id shifts the slots, so that a name which every namespace uses is spread too. */
    public int slotOf(long namespace, String name) {
        // String.hashCode is specified, so stored placements stay valid. The multiplier spreads similar names.
        long slot = (((name.hashCode() * 0x9e3779b9L) & 0xffffffffL) * slots.length) >>> 32;
        return (int) ((slot + namespace * (slots.length / founding)) % slots.length);
    }

    public int shardOf(long namespace, String name) {
        return slots[slotOf(namespace, name)];
    }

    /** The founding shard of a name, which keeps what never moves. */
    public int homeOf(long namespace, String name) {
        return slotOf(namespace, name) / (slots.length / founding);
    }

    public BitSet slotsOf(int shard) {
        BitSet owned = new BitSet(slots.length);
        for (int slot = 0; slot < slots.length; slot++) {
            if (slots[slot] == shard) {
                owned.set(slot);
            }
        }
        return owned;
    }

    /** Groups slots by the shards that have them. */
    public Map<Integer, BitSet> split(BitSet given) {
        Map<Integer, BitSet> byShard = new TreeMap<>();
        given.stream()
                .forEach(slot -> byShard.computeIfAbsent(slots[slot], unused -> new BitSet())
                        .set(slot));
        return byShard;
    }

    /** Whether a shard answers for a slot. During a move two shards hold it, and only one owns it. */
    public boolean owns(int shard, int slot) {
        return version == 0 || slots[slot] == shard;
    }

    /** How many slots a shard has beyond its fair share, or if negative how many it lacks. */
    public int surplusOf(int shard) {
        return slotsOf(shard).cardinality() - (slots.length / shards + (shard < slots.length % shards ? 1 : 0));
    }

    /** The shard on which a queue of the catalog should be. Those that are tied to a connection or to a log stay where they are. */
    public int wantedFor(long namespace, QueueDefinition queue) {
        return !queue.isMovable()
                ? queue.shard()
                : pins.getOrDefault(queue.id(), rebalancing ? shardOf(namespace, queue.name()) : queue.shard());
    }

    public boolean freezes(QueueDefinition queue) {
        return move != null && move.freezes(queue);
    }

    public Layout withShards(int count) {
        return new Layout(version + 1, founding, count, epoch, slots, pins, true, move, problem);
    }

    public Layout withPins(Map<Long, Integer> next) {
        return new Layout(version + 1, founding, shards, epoch, slots, Map.copyOf(next), rebalancing, move, problem);
    }

    public Layout balanced() {
        return new Layout(version + 1, founding, shards, epoch, slots, pins, false, move, "");
    }

    public Layout with(@Nullable Move next, String nextProblem) {
        boolean flips = next != null
                && next.phase() == Move.Phase.FLIPPED
                && !next.slots().isEmpty();
        int[] nextSlots = next == null || !flips
                ? slots
                : IntStream.range(0, slots.length)
                        .map(slot -> next.slots().get(slot) ? next.to() : slots[slot])
                        .toArray();
        return new Layout(
                version + 1,
                founding,
                shards,
                flips ? epoch + 1 : epoch,
                nextSlots,
                pins,
                rebalancing,
                next,
                nextProblem);
    }

    /** The move that changes owners with this layout, or null. */
    public @Nullable Move flippedSince(Layout before) {
        return before.move != null
                        && before.move.phase() == Move.Phase.SEALED
                        && move != null
                        && move.phase() == Move.Phase.FLIPPED
                ? move
                : null;
    }

    @Override
    public boolean isBrokerWide() {
        return true;
    }

    @Override
    public void write(ByteBuf out) {
        Binary.writeNumbers(out.writeByte(RECORD_TYPE), new long[] {version, founding, shards, epoch});
        // Slots move in runs, so each run is stored as its end and its shard.
        Binary.writeNumber(out, slots.length);
        for (int slot = 1; slot <= slots.length; slot++) {
            if (slot == slots.length || slots[slot] != slots[slot - 1]) {
                Binary.writeNumber(out, slot);
                Binary.writeNumber(out, slots[slot - 1]);
            }
        }
        Binary.writeAll(out, new TreeMap<>(pins).entrySet(), pin -> {
            Binary.writeNumber(out, pin.getKey());
            Binary.writeNumber(out, pin.getValue());
        });
        out.writeBoolean(rebalancing).writeBoolean(move != null);
        if (move != null) {
            move.write(out);
        }
        Binary.writeText(out, problem);
    }

    static Layout read(ByteBuf in) {
        long[] numbers = Binary.readNumbers(in);
        int[] slots = new int[Math.min(MAX_SLOTS, Binary.readInt(in))];
        for (int start = 0; start < slots.length; ) {
            int end = Binary.readInt(in);
            Arrays.fill(slots, start, end, Binary.readInt(in));
            start = end;
        }
        Map<Long, Integer> pins = new HashMap<>();
        Binary.repeat(in, () -> pins.put(Binary.readNumber(in), Binary.readInt(in)));
        return new Layout(
                numbers[0],
                (int) numbers[1],
                (int) numbers[2],
                numbers[3],
                slots,
                Map.copyOf(pins),
                in.readBoolean(),
                in.readBoolean() ? Move.read(in) : null,
                Binary.readText(in));
    }
}
