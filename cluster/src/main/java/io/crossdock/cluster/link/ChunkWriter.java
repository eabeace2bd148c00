package io.crossdock.cluster.link;

import io.crossdock.api.Settlement;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Encoder;
import io.crossdock.core.engine.codec.SharingBuffer;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.write.Op;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes packets into one chunk, behind its number. Most go by the table of types. The four kinds that every stored
 * message causes are written by hand, in runs: a turn's publishes to one queue share a header, and acceptances or equal
 * answers in a row are only a count. A run never changes the order of packets.
 *
 * <p>A run is its kind (1 byte), its count (4), the shard, leader epoch and loop, and then what its kind adds. These
 * layouts never change; a packet with a field that they lack must go by the table.
 */
final class ChunkWriter {
    static final byte SINGLE = 0;
    static final byte PUBLISHES = 1;
    static final byte ACCEPTANCES = 2;
    static final byte ANSWERS = 3;
    static final byte DELIVERIES = 4;

    private final Codec codec;
    private ByteBuf bytes;
    private Encoder out;
    private byte runKind = SINGLE;
    private @Nullable Packet runFirst;
    private int runCount;
    private int runCountAt;

    ChunkWriter(Codec codec, long number, int expectedBytes) {
        this.codec = codec;
        bytes = Unpooled.buffer(expectedBytes).writeLong(number);
        out = codec.encoder(bytes);
    }

    int sizeBytes() {
        return bytes.writerIndex();
    }

    /** Only the bytes are charged to the memory budget, so a chunk must not keep much room beside them. */
    ByteBuf finish() {
        return bytes.writerIndex() < bytes.capacity() / 2 && !(bytes instanceof SharingBuffer) ? bytes.copy() : bytes;
    }

    void write(Packet packet) {
        if (Packet.bodyBytes(packet) >= SharingBuffer.LARGE_BYTES) {
            bytes = SharingBuffer.after(bytes);
            out = codec.encoder(bytes);
        }
        if (packet instanceof Packet.Deliver delivery) {
            deliver(delivery);
        } else if (packet instanceof Packet.Answer answer && answer.refusal() == null) {
            answer(answer);
        } else if (!(packet instanceof Packet.Ask ask && (publish(ask) || accept(ask)))) {
            runKind = SINGLE;
            bytes.writeByte(SINGLE);
            out.put(packet);
        }
    }

    private boolean publish(Packet.Ask ask) {
        Op.Enqueue enqueue = onlyEnqueue(ask);
        if (enqueue == null) {
            return false;
        }
        if (!(runKind == PUBLISHES
                && runFirst instanceof Packet.Ask first
                && follows(first, ask)
                && first.answered() == ask.answered()
                && Arrays.equals(Objects.requireNonNull(onlyEnqueue(first)).queueIds(), enqueue.queueIds()))) {
            begin(PUBLISHES, ask).numbers(enqueue.queueIds());
        }
        count().message(enqueue.message());
        return true;
    }

    private static Op.@Nullable Enqueue onlyEnqueue(Packet.Ask ask) {
        return ask.command() instanceof StoreCommand.Publish publish
                        && publish.ops().size() == 1
                        && publish.ops().get(0) instanceof Op.Enqueue enqueue
                ? enqueue
                : null;
    }

    /** All get the first one's {@code answered}, which a shard reads only for commands that must not be done twice. */
    private boolean accept(Packet.Ask ask) {
        if (!(ask.command() instanceof QueueCommand.Settle settle
                && settle.settlement().equals(Settlement.ACCEPT))) {
            return false;
        }
        if (!(runKind == ACCEPTANCES
                && runFirst instanceof Packet.Ask first
                && follows(first, ask)
                && first.command() instanceof QueueCommand.Settle earliest
                && earliest.queueId() == settle.queueId()
                && earliest.id() + runCount == settle.id()
                && earliest.token() + runCount == settle.token())) {
            begin(ACCEPTANCES, ask).number(settle.queueId()).number(settle.id()).number(settle.token());
        }
        count();
        return true;
    }

    private void answer(Packet.Answer answer) {
        if (!(runKind == ANSWERS
                && runFirst instanceof Packet.Answer first
                && sameWay(first, answer)
                && first.sequence() + runCount == answer.sequence()
                && Objects.equals(first.value(), answer.value()))) {
            begin(ANSWERS, answer, answer.shard(), answer.epoch(), answer.loop())
                    .number(answer.sequence())
                    .put(answer.value());
        }
        count();
    }

    private void deliver(Packet.Deliver delivery) {
        if (!(runKind == DELIVERIES
                && runFirst instanceof Packet.Deliver first
                && sameWay(first, delivery)
                && first.consumerId() == delivery.consumerId())) {
            begin(DELIVERIES, delivery, delivery.shard(), delivery.epoch(), delivery.loop())
                    .number(delivery.consumerId());
        }
        Handover handover = delivery.handover();
        Entry entry = handover.entry();
        count().number(entry.id());
        out.number(entry.record().position())
                .number(entry.record().sizeBytes())
                .number(entry.record().fanOutBytes());
        out.number(entry.expiresAtMillis()).number(entry.deliverAtMillis()).number(entry.keyHash());
        out.number(handover.token()).number(handover.failures()).flag(handover.redelivered());
        out.message(delivery.message());
    }

    private boolean follows(Packet.Ask first, Packet.Ask next) {
        return first.sequence() + runCount == next.sequence()
                && first.shard() == next.shard()
                && first.epoch() == next.epoch()
                && first.loop() == next.loop()
                && first.version() == next.version();
    }

    private static boolean sameWay(Packet.ToCaller first, Packet.ToCaller next) {
        return first.shard() == next.shard() && first.epoch() == next.epoch() && first.loop() == next.loop();
    }

    private Encoder begin(byte kind, Packet.Ask ask) {
        return begin(kind, ask, ask.shard(), ask.epoch(), ask.loop())
                .number(ask.sequence())
                .number(ask.answered())
                .number(ask.version());
    }

    private Encoder begin(byte kind, Packet first, int shard, long epoch, int loop) {
        runKind = kind;
        runFirst = first;
        runCount = 0;
        runCountAt = bytes.writeByte(kind).writerIndex();
        bytes.writeInt(0);
        return out.number(shard).number(epoch).number(loop);
    }

    private Encoder count() {
        bytes.setInt(runCountAt, ++runCount);
        if (runCount == ChunkReader.MAX_RUN) {
            runKind = SINGLE;
        }
        return out;
    }
}
