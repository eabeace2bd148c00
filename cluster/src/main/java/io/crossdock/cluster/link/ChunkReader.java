package io.crossdock.cluster.link;

import io.crossdock.api.Settlement;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Decoder;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.write.Op;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** Reads the packets that a {@link ChunkWriter} wrote. */
final class ChunkReader {
    /** Far more than a turn sends. A count takes no room, so a false one must not fill the memory. */
    static final int MAX_RUN = 1 << 16;

    private final ByteBuf bytes;
    private final Decoder in;

    ChunkReader(Codec codec, ByteBuf bytes) {
        this.bytes = bytes;
        in = codec.decoder(bytes);
    }

    /** Reads one packet or one run. It throws some runtime exception if the bytes are neither. */
    void readNext(Consumer<Packet> receiver) {
        byte kind = bytes.readByte();
        if (kind == ChunkWriter.SINGLE) {
            receiver.accept(Objects.requireNonNull(in.<Packet>get()));
            return;
        }
        int count = bytes.readInt();
        if (count < 1 || count > MAX_RUN) {
            throw new IllegalArgumentException("a run cannot have " + count + " packets");
        }
        IntFunction<Packet> run = run(kind, in.integer(), in.number(), in.integer());
        for (int i = 0; i < count; i++) {
            receiver.accept(run.apply(i));
        }
    }

    private IntFunction<Packet> run(byte kind, int shard, long epoch, int loop) {
        if (kind == ChunkWriter.DELIVERIES) {
            long consumerId = in.number();
            return i -> new Packet.Deliver(shard, epoch, loop, consumerId, handover(), in.message());
        }
        long sequence = in.number();
        if (kind == ChunkWriter.ANSWERS) {
            Object value = in.get();
            return i -> new Packet.Answer(shard, epoch, loop, sequence + i, value, null);
        }
        long answered = in.number();
        long version = in.number();
        IntFunction<Command<?>> commands = commands(kind);
        return i -> new Packet.Ask(shard, epoch, loop, sequence + i, answered, version, commands.apply(i));
    }

    private IntFunction<Command<?>> commands(byte kind) {
        if (kind == ChunkWriter.PUBLISHES) {
            long[] queueIds = in.numbers();
            return i -> new StoreCommand.Publish(List.of(new Op.Enqueue(in.message(), queueIds)));
        } else if (kind != ChunkWriter.ACCEPTANCES) {
            throw new IllegalArgumentException("unknown kind of run " + kind);
        }
        long queueId = in.number();
        long id = in.number();
        long token = in.number();
        return i -> new QueueCommand.Settle(queueId, id + i, token + i, Settlement.ACCEPT);
    }

    private Handover handover() {
        Entry entry = new Entry(
                in.number(),
                new Extent(in.number(), in.integer(), in.integer()),
                in.number(),
                in.number(),
                in.number());
        return new Handover(entry, in.number(), in.integer(), in.flag());
    }
}
